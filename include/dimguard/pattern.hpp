// The pattern language: passes written as rules.
#pragma once

#include "dimguard/pass.hpp"
#include "dimguard/rewrite/pattern/rules.hpp"
