#include "algorithms/weight_facts.h"

#include <algorithm>
#include <cmath>

#include "algorithms/weight_source.h"

namespace convlet {

WeightFacts WeightFacts::of(const CheckedConvolution& layer) {
  const convlet_type& input = layer.spec.input;
  const bool quantized = layer.spec.quantized();
  const double above = quantized ? stored_range(input.dtype).max - input.zero_point : 1;
  const double below = quantized ? input.zero_point - stored_range(input.dtype).min : 1;
  WeightFacts facts;
  with_weight_type(layer.spec, [&]<class Source>(Source) {
    for (size_t output = 0; output < layer.spec.output_channels(); ++output) {
      double sum = 0;
      double magnitudes = 0;
      double squares = 0;
      double largest = 0;
      for_each_weight<Source>(layer, output, [&](Source weight) {
        const double value = weight_value(layer, output, weight);
        sum += value;
        magnitudes += std::abs(value);
        squares += value * value;
        largest = std::max(largest, std::abs(value));
      });
      // Positive weights meet one extreme of the input, and negative ones the other.
      const double bound = (magnitudes * (above + below) + std::abs(sum * (above - below))) / 2;
      facts.sum_bound = std::isfinite(bound) ? std::max(facts.sum_bound, bound) : HUGE_VAL;
      facts.largest = std::max(facts.largest, largest);
      if (magnitudes > 0)
        facts.concentration = std::max(facts.concentration, std::sqrt(squares) / magnitudes);
    }
  });
  return facts;
}

}  // namespace convlet
