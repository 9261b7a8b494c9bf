// An amount before and after the passes, against one dimension, as inline SVG.
#pragma once

#include <algorithm>
#include <cmath>

#include "dimguard/report/cost.hpp"
#include "dimguard/report/impl/markup.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail::cli::html {

/// Adds the dimensions that follow from the free ones: a formula from before the passes may name one that a guard
/// fixed.
inline std::vector<NamedSize> with_derived(const AnyProgram& program, const std::vector<NamedSize>& free) {
  std::vector<NamedSize> sizes = free;
  for (const Dimension& dimension : program.dimensions()) {
    if (std::any_of(free.begin(), free.end(), [&](const NamedSize& size) { return size.name == dimension.name; }))
      continue;
    if (const auto size = evaluate(dimension.size, free)) sizes.push_back({dimension.name, *size});
  }
  return sizes;
}

/// Sizes that the program accepts, at which one dimension grows and the others stay. That one comes first in each. It
/// is the longest, unless `name` is one of them.
inline std::vector<std::vector<NamedSize>> sizes_along(const AnyProgram& program, std::vector<NamedSize> free,
                                                       const std::string& name) {
  if (free.empty()) return {};
  std::iter_swap(free.begin(), std::max_element(free.begin(), free.end(), [&](const NamedSize& a, const NamedSize& b) {
                   return std::pair(a.name == name, a.size) < std::pair(b.name == name, b.size);
                 }));
  const std::vector<Cond> conditions = conditions_on_inputs(state_of(program));
  constexpr std::int64_t steps = 32;
  const Interval bounds = program.bounds(program.dim(free.front().name));
  const std::int64_t last = std::min(bounds.max, std::max(steps, 4 * std::min(free.front().size, INT64_MAX / 8)));
  const std::int64_t step = std::max<std::int64_t>(last / steps, 1);
  std::vector<std::vector<NamedSize>> sweep;
  for (free.front().size = step; free.front().size <= last; free.front().size += step) {
    std::vector<NamedSize> sizes = with_derived(program, free);
    if (may_hold(conditions, sizes)) sweep.push_back(std::move(sizes));
  }
  return sweep;
}

/// As in "950", "1.5 k" or "20 G".
inline std::string abbreviated(double number) {
  constexpr const char* units[] = {"", " k", " M", " G", " T", " P", " E"};
  std::size_t unit = 0;
  for (; number >= 1000 && unit + 1 < std::size(units); ++unit) number /= 1000;
  const long long hundredths = std::llround(number * 100);
  std::string text = concat(hundredths / 100, '.', hundredths / 10 % 10, hundredths % 10);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + units[unit];
}

/// The least of 1, 2, 5, 10, 20 and so on of which five steps reach `most`.
inline double grid_step(double most) {
  for (double power = 1;; power *= 10) {
    for (const double step : {power, 2 * power, 5 * power}) {
      if (5 * step >= most) return step;
    }
  }
}

struct PlotPoint {
  std::int64_t size;
  std::int64_t before;
  std::int64_t after;
};

/// `points` ascend in size. Both axes start at 0.
inline std::string plot(std::string_view title, std::string_view dimension, const std::vector<PlotPoint>& points) {
  constexpr int left = 56;
  constexpr int right = 440;
  constexpr int top = 12;
  constexpr int bottom = 212;
  double highest = 1;
  for (const PlotPoint& point : points)
    highest = std::max(highest, static_cast<double>(std::max(point.before, point.after)));
  const double y_step = grid_step(highest);
  const int y_steps = static_cast<int>(std::ceil(highest / y_step));
  const double widest = std::max(1.0, static_cast<double>(points.back().size));
  const double x_step = grid_step(widest);
  const auto x_of = [&](double size) { return std::lround(left + (right - left) * size / widest); };
  const auto y_of = [&](double count) { return std::lround(bottom - (bottom - top) * count / (y_step * y_steps)); };

  std::string svg = concat("<figure><figcaption>", title, R"(: <span class="static">- - before</span>, )",
                           R"(<span class="dynamic">— after</span></figcaption>)", "\n",
                           R"(<svg viewBox="0 0 460 252" role="img" aria-label=")", title, "\">\n");
  const auto text = [&](long x, long y, const char* anchor, std::string_view words) {
    svg += concat("<text x=\"", x, "\" y=\"", y, "\" text-anchor=\"", anchor, "\">", escape_markup(words), "</text>\n");
  };
  for (int step = 0; step <= y_steps; ++step) {
    const long y = y_of(step * y_step);
    svg += concat(R"(<path class="grid" d="M)", left, ' ', y, 'H', right, "\"/>");
    text(left - 8, y + 4, "end", abbreviated(step * y_step));
  }
  for (int step = 0; step * x_step <= widest; ++step)
    text(x_of(step * x_step), bottom + 16, "middle", abbreviated(step * x_step));
  text((left + right) / 2, bottom + 35, "middle", dimension);
  for (const auto count : {&PlotPoint::after, &PlotPoint::before}) {
    svg += concat("<polyline class=\"", count == &PlotPoint::after ? "after" : "before", "\" points=\"");
    for (const PlotPoint& point : points) {
      svg += concat(x_of(static_cast<double>(point.size)), ',', y_of(static_cast<double>(point.*count)), ' ');
    }
    svg += "\"/>\n";
  }
  return svg + "</svg></figure>\n";
}

}  // namespace dimguard::detail::cli::html
