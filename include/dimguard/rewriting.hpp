// What rules and passes often ask: `dimguard::rewriting`. Running a node is apart, in `rewrite/helpers/folding.hpp`.
#pragma once

#include "dimguard/rewrite/helpers/constants.hpp"
#include "dimguard/rewrite/helpers/cost.hpp"
#include "dimguard/rewrite/helpers/pieces.hpp"
#include "dimguard/rewrite/helpers/shapes.hpp"
#include "dimguard/rewrite/helpers/structure.hpp"
#include "dimguard/rewrite/helpers/views.hpp"
