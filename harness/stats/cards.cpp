#include "stats/cards.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "stats/centre.hpp"

namespace harness {
namespace {

// Two cards of one model have been seen to differ by over 1% on the same binary.
constexpr double kCardMargin = 0.02;
// The standard deviation between cards, where a series is too short to show it.
constexpr double kUsualCardNoise = 0.005;

// Each card's usual distance from its neighbours on other cards, where it has enough of those.
std::vector<std::optional<double>> card_offsets(const std::vector<double>& values,
                                                const std::vector<std::size_t>& cards) {
  constexpr std::size_t kFewestNeighbours = 10;
  constexpr int kRounds = 4;  // since each offset depends on the others
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> neighbours(std::ranges::max(cards) +
                                                                           1);
  for (std::size_t i = 1; i < cards.size(); ++i) {
    if (cards[i] == cards[i - 1]) continue;
    neighbours[cards[i]].emplace_back(i, i - 1);
    neighbours[cards[i - 1]].emplace_back(i - 1, i);
  }
  std::vector<std::optional<double>> offsets(neighbours.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t card = 0; card < offsets.size(); ++card) {
      std::vector<double> gaps;
      for (const auto& [own, other] : neighbours[card])
        gaps.push_back(values[own] - values[other] + offsets[cards[other]].value_or(0));
      if (gaps.size() >= kFewestNeighbours) offsets[card] = median(gaps);
    }
  }
  return offsets;
}

// The variance of one value, by the gaps between neighbours that are on one card or on two. Gaps
// far above the usual are steps or outliers, and are left out.
double variance_by_gaps(const std::vector<double>& values, const std::vector<std::size_t>& cards,
                        bool on_one_card) {
  std::vector<double> halves;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if ((cards[i] == cards[i - 1]) == on_one_card)
      halves.push_back(std::pow(values[i] - values[i - 1], 2) / 2);
  }
  const double most = std::max(kCardMargin * kCardMargin / 2, 25 * median(halves));
  std::erase_if(halves, [&](double half) { return half > most; });
  return mean_of(halves).value;
}

}  // namespace

CardEffects card_effects(std::vector<double> values, const std::vector<std::size_t>& cards) {
  const std::vector<std::optional<double>> offsets = card_offsets(values, cards);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= offsets[cards[i]].value_or(0);
  CardEffects effects{std::move(values)};
  const auto size_of = [](const std::optional<double>& offset) { return offset.value_or(0); };
  const auto [lowest, highest] = std::ranges::minmax(offsets, {}, size_of);
  effects.margin = kCardMargin + size_of(highest) - size_of(lowest);

  // A turn is a stretch of results on one card.
  constexpr double kLongestShortTurn = 10;
  constexpr std::size_t kFewestShortTurns = 5;
  std::vector<double> lengths;
  for (std::size_t i = 0; i < cards.size(); ++i)
    i > 0 && cards[i] == cards[i - 1] ? ++lengths.back() : lengths.emplace_back(1);
  std::vector<double> short_turns = lengths;
  std::erase_if(short_turns, [](double length) { return length > kLongestShortTurn; });
  const double usual = short_turns.size() < kFewestShortTurns ? 1 : mean_of(short_turns).value;

  // The results of one turn share their card's error, so that they say less than as many others.
  if (usual > 1.25) {
    const double within = variance_by_gaps(effects.values, cards, true);
    const double between = variance_by_gaps(effects.values, cards, false) - within;
    effects.least_noise = std::sqrt(within + usual * std::max(between, 0.0));
  } else if (lengths.size() > 1 && cards.size() < 2 * kFewestShortTurns) {
    effects.least_noise = kUsualCardNoise;
  }

  std::size_t place = 0;
  for (std::size_t turn = 0; turn + 1 < lengths.size(); ++turn) {
    place += static_cast<std::size_t>(lengths[turn]);
    const bool compared = offsets[cards[place - 1]] && offsets[cards[place]];
    if (!compared && std::max(lengths[turn], lengths[turn + 1]) >= 3 * usual)
      effects.moves.push_back(place);
  }
  return effects;
}

}  // namespace harness
