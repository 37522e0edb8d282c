// What it does to a series of times that its results come from several cards of one model. A host
// counts as a card too. All values are logarithms.
#pragma once

#include <cstddef>
#include <vector>

namespace harness {

struct CardEffects {
  // The values, less the offsets of the cards that take turns often enough to be compared.
  std::vector<double> values;
  // The standard deviation to assume at least, where each card lasts for only a few results.
  double least_noise = 0;
  // The places where a card that lasted longer came or went, and the most that this can explain.
  std::vector<std::size_t> moves{};
  double margin = 0;
};

// `cards` has the number of each value's card, from 0.
CardEffects card_effects(std::vector<double> values, const std::vector<std::size_t>& cards);

}  // namespace harness
