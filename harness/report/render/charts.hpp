// The HTML page's charts, as inline SVG.
#pragma once

#include <pugixml.hpp>

#include "report/render/document.hpp"
#include "result/architecture.hpp"

namespace harness {

struct RatioMark {
  std::string label;
  double value;
  Interval interval;
  Tone tone;
};

// A row for each ratio, on a logarithmic axis through 1.
void add_ratio_chart(pugi::xml_node parent, const std::vector<RatioMark>& marks);

struct SampleSet {
  std::string label;
  const Runs* runs;
};

// Each run's samples in a column, with its median.
void add_sample_chart(pugi::xml_node parent, const std::vector<SampleSet>& sets);

struct Plot {
  struct Series {
    std::string name;
    bool baseline = false;
    std::multimap<double, double> points{};  // by size
  };
  std::string size;  // the parameter's name
  std::string unit;  // of a rate; empty for times in ns
  std::vector<Series> lines{};
};

// A line for each series. The baseline and the best are coloured and named, and the rest are grey.
void add_scaling_chart(pugi::xml_node parent, Plot plot);

// A row for each series, the best first.
void add_ranking_chart(pugi::xml_node parent, Plot plot);

struct RooflinePoint {
  std::string label;
  double flops_per_byte;
  double flops_per_s;
};

// Each of `peaks` is a roof, which DRAM's bandwidth slopes up to.
void add_roofline_chart(pugi::xml_node parent, const std::vector<RooflinePoint>& points,
                        const std::vector<FlopPeak>& peaks, double bytes_per_s);

struct Timeline {
  struct Dot {
    std::size_t at;
    double ns;
    std::size_t colour;
  };
  struct Mark {
    std::size_t from;  // the first place after it began
    std::size_t to;
    std::string label;
    Tone tone;
  };
  std::vector<std::string> dates;  // of each place
  std::vector<Dot> dots{};
  std::vector<Mark> marks{};
};

// Times by date. A mark is a line between two places, or a band over several.
void add_timeline_chart(pugi::xml_node parent, const Timeline& timeline);

}  // namespace harness
