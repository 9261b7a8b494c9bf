// The library, but for `backend/`, `verify/`, `report/`, `matrix/` and `cli/`: include those headers by name.
#pragma once

#include "dimguard/convert/cut.hpp"
#include "dimguard/convert/opset.hpp"
#include "dimguard/pass.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/pattern.hpp"
#include "dimguard/pipeline.hpp"
#include "dimguard/program/hints.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/program/opset.hpp"
#include "dimguard/program/report.hpp"
#include "dimguard/program/run.hpp"
#include "dimguard/program/save.hpp"
#include "dimguard/report/cost.hpp"
#include "dimguard/rewriting.hpp"
#include "dimguard/sizes.hpp"
#include "dimguard/trace/all.hpp"
