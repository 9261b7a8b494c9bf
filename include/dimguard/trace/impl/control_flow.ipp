#pragma once

#include "dimguard/trace/control_flow.hpp"
#include "dimguard/trace/impl/term.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE void assert_holds(const Here& here, const AnySize& holds) {
  if (holds.dim.is(0)) throw ModelError(line_of(here) + "the check fails at every size");
  if (!constant(holds.dim)) Trace::needed_by(here, "check", {}, {holds})->builder_at(here).check(holds.dim != 0);
}

DIMGUARD_INLINE Handles branch(const Here& here, const AnySize& holds, const Body& then, const Body& otherwise) {
  if (constant(holds.dim)) return holds.dim.is(0) ? otherwise({}) : then({});
  const TracePtr trace = Trace::needed_by(here, "cond", {}, {holds});
  BasicBuilder& builder = trace->builder_at(here);
  return trace->handles(builder.cond(
      holds.dim != 0, [&] { return trace->values(then({})); }, [&] { return trace->values(otherwise({})); }));
}

DIMGUARD_INLINE Handles scan_over(const Here& here, const Handles& initial, const Handles& sequences,
                                  const Body& body) {
  Handles all = initial;
  all.insert(all.end(), sequences.begin(), sequences.end());
  const TracePtr trace = Trace::needed_by(here, "scan", all);
  BasicBuilder& builder = trace->builder_at(here);
  const Values first = trace->values(initial);
  return trace->handles(builder.scan(first, trace->values(sequences), [&](Values given, const Values& items) {
    given.insert(given.end(), items.begin(), items.end());
    return trace->values(body(trace->handles(given)));
  }));
}

DIMGUARD_INLINE Handles repeat_while(const Here& here, const Handles& initial, const Body& goes_on, const Body& body) {
  const TracePtr trace = Trace::needed_by(here, "the state of while_loop", initial);
  BasicBuilder& builder = trace->builder_at(here);
  return trace->handles(builder.while_loop(
      trace->values(initial), [&](const Values& state) { return trace->value(goes_on(trace->handles(state))[0]); },
      [&](const Values& state) { return trace->values(body(trace->handles(state))); }));
}

DIMGUARD_INLINE void hand_out(const Handles& list, std::size_t& next, const std::vector<Handle*>& places) {
  if (list.size() - next < places.size()) throw UsageError("a branch or loop body has changed the length of a list");
  for (Handle* place : places) *place = list[next++];
}

}  // namespace dimguard::detail
