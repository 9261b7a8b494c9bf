// Policies and needs alone, for code that only names or checks them.
#pragma once

#include "dimguard/policy/hint.hpp"
#include "dimguard/policy/needs.hpp"
#include "dimguard/policy/per_dimension.hpp"
