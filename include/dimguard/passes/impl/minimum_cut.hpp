// The cheapest way to part two vertices of a hypergraph.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace dimguard::passes::detail::layouts {

/// An edge joins any number of vertices, and costs its weight once if they are not all on one side. That is a maximum
/// flow in which each edge is a pipe that all its vertices can fill and drain.
class MinimumCut {
 public:
  static constexpr std::int64_t uncuttable = INT64_MAX / 2;

  explicit MinimumCut(std::size_t vertices) : leaving_(vertices) {}

  void add_edge(const std::vector<std::size_t>& vertices, std::int64_t weight) {
    if (vertices.size() < 2) return;
    if (vertices.size() == 2) {  // the usual edge needs no pipe
      add_arc(vertices[0], vertices[1], weight);
      return add_arc(vertices[1], vertices[0], weight);
    }
    const std::size_t inlet = leaving_.size();
    leaving_.resize(inlet + 2);
    add_arc(inlet, inlet + 1, weight);
    for (const std::size_t vertex : vertices) {
      add_arc(vertex, inlet, uncuttable);
      add_arc(inlet + 1, vertex, uncuttable);
    }
  }

  /// By vertex, whether it is on the side of `source`. Of all cheapest cuts, this has the fewest that are.
  std::vector<bool> side_of(std::size_t source, std::size_t sink) {
    std::vector<std::size_t> reached_by(leaving_.size());
    for (;;) {
      std::vector<bool> reached(leaving_.size());
      std::vector<std::size_t> queue{source};
      std::vector<std::size_t> into_sink;
      reached[source] = true;
      for (std::size_t done = 0; done < queue.size(); ++done) {
        for (const std::size_t arc : leaving_[queue[done]]) {
          const auto [to, room] = arcs_[arc];
          if (room > 0 && to == sink) into_sink.push_back(arc);
          if (room == 0 || to == sink || reached[to]) continue;
          reached[to] = true;
          reached_by[to] = arc;
          queue.push_back(to);
        }
      }
      if (into_sink.empty()) return reached;
      // One search serves all its paths, or a region through many layers would take a search for each.
      for (const std::size_t arc : into_sink) {
        reached_by[sink] = arc;
        fill_path(source, sink, reached_by);
      }
    }
  }

 private:
  struct Arc {
    std::size_t to;
    std::int64_t room;
  };

  /// An arc and its reverse are neighbours, so their indices differ in the last bit.
  void add_arc(std::size_t from, std::size_t to, std::int64_t room) {
    leaving_[from].push_back(arcs_.size());
    arcs_.push_back({to, room});
    leaving_[to].push_back(arcs_.size());
    arcs_.push_back({from, 0});
  }

  void fill_path(std::size_t source, std::size_t sink, const std::vector<std::size_t>& reached_by) {
    std::int64_t flow = uncuttable;
    for (std::size_t at = sink; at != source; at = arcs_[reached_by[at] ^ 1U].to)
      flow = std::min(flow, arcs_[reached_by[at]].room);
    for (std::size_t at = sink; at != source; at = arcs_[reached_by[at] ^ 1U].to) {
      arcs_[reached_by[at]].room -= flow;
      arcs_[reached_by[at] ^ 1U].room += flow;
    }
  }

  std::vector<Arc> arcs_;
  std::vector<std::vector<std::size_t>> leaving_;
};

}  // namespace dimguard::passes::detail::layouts
