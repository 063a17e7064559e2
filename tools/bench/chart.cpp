#include "tools/bench/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/bench/shape.hpp"

namespace shunt::tools {
namespace {

// In pixels.
constexpr int plot_left = 220, plot_width = 520, right_margin = 30, row_height = 15;

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const char* colour_of(size_t peer) {
  constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"};
  return colours[(peer - 1) % colours.size()];
}

// A peer's name is the user's text, in any encoding.
std::string as_xml_text(const std::string& text) {
  std::string safe;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      safe += fmt::format("&#{};", int{c});
    } else {
      safe += c >= ' ' && c <= '~' ? c : '?';
    }
  }
  return safe;
}

// Whole octaves that cover every ratio, and 0.5 to 2.
struct Scale {
  int least = -1, most = 1;

  explicit Scale(const Results& results) {
    for (const std::vector<Score>& scores : results.scores) {
      for (size_t peer = 1; peer < scores.size(); ++peer) {
        const double octaves = std::log2(speed_up(scores, peer).value_or(1));
        least = std::min(least, static_cast<int>(std::floor(octaves)));
        most = std::max(most, static_cast<int>(std::ceil(octaves)));
      }
    }
  }

  double x_of(double ratio) const {
    return plot_left + plot_width * (std::log2(ratio) - least) / (most - least);
  }
};

std::string text_at(double x, size_t y, const char* anchor, const std::string& text) {
  return fmt::format("<text x='{:.0f}' y='{}' text-anchor='{}'>{}</text>\n", x, y + 4, anchor,
                     as_xml_text(text));
}

std::string mark_at(double x, size_t y, size_t peer) {
  return fmt::format("<circle cx='{:.0f}' cy='{}' r='4' fill='{}'/>\n", x, y, colour_of(peer));
}

}  // namespace

std::string format_chart(const Results& results) {
  const size_t peers = results.names.size() - 1;
  const size_t top = (peers + 3) * row_height, bottom = top + results.shapes.size() * row_height;
  const Scale scale(results);
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='11'>\n<rect width='100%' height='100%' fill='white'/>\n",
      plot_left + plot_width + right_margin, bottom + row_height);
  for (size_t peer = 1; peer <= peers; ++peer) {
    svg += mark_at(plot_left, peer * row_height, peer);
    svg +=
        text_at(plot_left + 10, peer * row_height, "start", "Shunt's speed-up over " + results.names[peer]);
  }
  for (size_t shape = 0; shape < results.shapes.size(); shape += 2) {
    svg += fmt::format("<rect y='{}' width='100%' height='{}' fill='#f3f3f3'/>\n",
                       top + shape * row_height - row_height / 2, row_height);
  }
  for (int octave = scale.least; octave <= scale.most; ++octave) {
    const double ratio = std::ldexp(1, octave);
    svg += text_at(scale.x_of(ratio), top - row_height - 3, "middle", fmt::format("{}x", ratio));
    svg += fmt::format("<path d='M{:.0f} {}V{}' stroke='{}'/>\n", scale.x_of(ratio), top - row_height / 2,
                       bottom - row_height / 2, octave == 0 ? "black" : "#ccc");
  }
  for (size_t shape = 0; shape < results.shapes.size(); ++shape) {
    const size_t y = top + shape * row_height;
    svg += text_at(plot_left - 12, y, "end", shape_line(results.shapes[shape]));
    for (size_t peer = peers; peer > 0; --peer) {
      if (const auto ratio = speed_up(results.scores[shape], peer))
        svg += mark_at(scale.x_of(*ratio), y, peer);
    }
  }
  return svg + "</svg>\n";
}

}  // namespace shunt::tools
