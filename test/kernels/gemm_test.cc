// The GEMM kernels against plain loops.
#include <algorithm>
#include <cmath>
#include <span>

#include "base/sizes.h"
#include "kernels/harness.h"

namespace convlet::test {
namespace {

// Two turns of the most unrolled loop, and one step more.
constexpr size_t kMaxSteps = 9;

// Random weights as a kernel takes them, and the values that they stand for.
struct Weights {
  Weights(Random& random, const Product& product, WeightStorage storage, size_t panels,
          size_t panel_width, size_t steps, size_t depth)
      : dtype(storage == WeightStorage::kNative ? product.weight
              : storage == WeightStorage::kHalf ? CONVLET_F16
                                                : CONVLET_S8),
        values(operands(random, dtype, panels * steps * panel_width * depth)),
        zero_point_values(random.values(CONVLET_S8, panels * panel_width)),
        stored(random, dtype, values),
        scales(random, CONVLET_F32, random.values(CONVLET_S8, panels * panel_width, 1, 4)),
        zero_points(random, CONVLET_S32, zero_point_values) {
    call.weights = call.upcoming = stored.data();
    call.upcoming_bytes = random.size(0, 10000);
    call.panel_steps = steps;
    call.weight_scales = scales.data<float>();
    call.weight_zero_points = zero_points.data<int32_t>();
    if (!is_float(product.weight) || is_float(dtype)) return;
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t column = i / (steps * panel_width) * panel_width + i % panel_width;
      values[i] = (values[i] - zero_point_values[column]) * call.weight_scales[column];
    }
  }

  convlet_dtype dtype;
  Values values;  // [panel][step][column][depth]
  Values zero_point_values;
  Operand stored;
  Operand scales;
  Operand zero_points;
  GemmCall call{};
};

// Random parameters for a kernel that finishes its sums.
struct ByteRounding {
  ByteRounding(Random& random, size_t columns) : dtype(random.pick({CONVLET_S8, CONVLET_U8})) {
    // From sums of bytes to sums of words, some columns land within a byte.
    for (size_t c = 0; c < columns; ++c)
      multipliers.push_back(std::ldexp(1.3F, -static_cast<int>(random.size(8, 26))));
    const Values limits = random.values(CONVLET_S8, 3);
    parameters.multipliers = multipliers.data();
    parameters.min = static_cast<int32_t>(std::min(limits[0], -50.0));
    parameters.max = static_cast<int32_t>(std::max(limits[1], 50.0));
    parameters.zero_point = static_cast<int32_t>(limits[2]);
    parameters.flip = dtype == CONVLET_U8 ? 128 : 0;
  }

  double byte_of(double sum, size_t column) const {
    const double value = std::nearbyint(static_cast<float>(sum) * multipliers[column]);
    return std::clamp<double>(value + parameters.zero_point, parameters.min, parameters.max) +
           parameters.flip;
  }

  convlet_dtype dtype;
  std::vector<float> multipliers;
  FinishParameters parameters{};
};

// An entry of a table that multiplies.
struct Entry {
  GemmKernel kernel;
  WeightStorage storage;
  size_t panels;
  size_t panel_width;
  size_t most_rows;
};

std::vector<Entry> entries_of(const GemmKernels& table) {
  std::vector<Entry> entries;
  for (size_t vectors = 1; vectors <= table.panel_vectors + 1; ++vectors) {
    const auto [tile_rows, kernel] = table.panels[vectors - 1];
    entries.push_back(
        {kernel, WeightStorage::kNative, 1, vectors * table.lanes, 2 * tile_rows + 1});
  }
  for (size_t storage = 0; storage < kWeightStorageCount; ++storage) {
    if (table.split != 1 || (storage != 0 && table.one_row[storage][0] == nullptr)) continue;
    for (const size_t several : {0, 1}) {
      entries.push_back({table.one_row[storage][several], static_cast<WeightStorage>(storage),
                         several != 0 ? table.one_row_panels : 1, table.panel_vectors * table.lanes,
                         2});
    }
  }
  return entries;
}

AssertionResult multiplies(Random& random, const GemmKernels& table, const Product& product,
                           const Entry& entry, size_t rows, size_t steps, size_t spare_columns) {
  const size_t depth = table.depth;
  const size_t padded = entry.panels * entry.panel_width;
  // The segments take their weights in reverse order, and may skip inputs and weights.
  std::vector<Segment> segments(random.size(1, 3));
  const size_t pitch = steps + random.size(0, 1);
  const size_t panel_steps = (segments.size() - 1) * pitch + steps;
  for (size_t s = 0; s < segments.size(); ++s) {
    segments[s] = {s * pitch * depth * table.input_bytes, (segments.size() - 1 - s) * pitch};
  }
  const Weights weights(random, product, entry.storage, entry.panels, entry.panel_width,
                        panel_steps, depth);
  const size_t row_length = panel_steps * depth;
  Values inputs = operands(random, product.input, rows * row_length);
  spoil(random, product.input, inputs);
  const Values first_sums = operands(random, product.sum, padded);
  Values lane_sums;
  for (const double sum : random.values(CONVLET_S32, rows)) {
    lane_sums.insert(lane_sums.end(), table.lanes, sum);
  }

  // Integer sums go to scratch, in whole vectors, and those of a split kernel in whole tiles.
  const bool is_split = table.split != 1;
  const bool finishes = table.can_finish && random.one_in(2);
  const size_t written =
      (is_float(product.sum) && !is_split) || finishes ? padded - spare_columns : padded;
  const size_t last_step_inputs = is_split && is_float(product.sum) ? random.size(1, depth) : depth;
  const ByteRounding rounding(random, padded);
  Operand input(random, product.input, {rows, row_length}, inputs);
  Values spare_sums = first_sums;
  spare_sums.resize(padded + (is_split ? table.lanes * table.split : 0));
  Operand initial(random, product.sum, spare_sums);
  Operand row_sums(random, CONVLET_S32, lane_sums);
  Operand output(random, finishes ? rounding.dtype : product.sum, Dims{rows, written});
  Operand tiles(random, product.sum,
                Values((rows + kMaxTileRows) * padded + table.lanes * table.split));
  Dims input_offsets = input.row_offsets();
  std::reverse(input_offsets.begin(), input_offsets.end());
  const Dims output_offsets = output.row_offsets();

  GemmCall call = weights.call;
  call.input = input.data();
  call.input_offsets = input_offsets.data();
  call.rows = rows;
  call.segments = segments.data();
  call.segment_count = segments.size();
  call.steps = steps;
  if (is_split || !random.one_in(3)) call.initial = initial.data();
  if (table.input_bytes == 1 && !is_split && random.one_in(2))
    call.row_sums = row_sums.data<int32_t>();
  call.output = is_split ? tiles.data() : output.data();
  call.output_offsets = output_offsets.data();
  call.columns = padded - spare_columns;
  if (!is_split) call.clamp = random_clamp(random);
  if (finishes) call.finish = &rounding.parameters;
  call.last_step_inputs = last_step_inputs;
  call.output_lead = random.pick({0, 1000});
  entry.kernel(call);

  Values expected;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < written; ++column) {
      double sum = call.initial != nullptr ? first_sums[column] : 0;
      if (call.row_sums != nullptr) {
        sum -= lane_sums[row * table.lanes] * weights.zero_point_values[column];
      }
      for (const Segment& segment : segments) {
        const double* x =
            &inputs[(rows - 1 - row) * row_length + segment.input_offset / table.input_bytes];
        const size_t step = column / entry.panel_width * panel_steps + segment.first_step;
        const double* w =
            &weights.values[(step * entry.panel_width + column % entry.panel_width) * depth];
        for (size_t i = 0; i < (steps - 1) * depth + last_step_inputs; ++i) {
          sum += x[i] * w[i / depth * entry.panel_width * depth + i % depth];
        }
      }
      sum = stored_sum(product.sum, sum, call.clamp);
      expected.push_back(finishes ? rounding.byte_of(sum, column) : sum);
    }
  }
  if (is_split) {
    const Values stored = tiles.values();
    expected.insert(expected.end(), stored.begin() + static_cast<ptrdiff_t>(expected.size()),
                    stored.end());
  }
  return holds(is_split ? tiles : output, expected)
         << "; split in " << table.split << "; " << entry.panels << " panels of "
         << entry.panel_width << " in " << dtype_name(weights.dtype) << ", " << rows << " rows, "
         << call.columns << " columns, " << segments.size() << " segments of " << steps << " steps";
}

void check_expanding(Random& random, const GemmKernels& table, const Product& product) {
  for (size_t storage = 1; storage < kWeightStorageCount; ++storage) {
    ASSERT_EQ(table.expand[storage] != nullptr, table.one_row[storage][0] != nullptr);
    if (table.expand[storage] == nullptr) continue;
    for (const size_t columns : each_size(random, 1, (table.panel_vectors + 1) * table.lanes)) {
      Weights weights(random, product, static_cast<WeightStorage>(storage), 1,
                      round_up(columns, table.lanes), 1 + columns % kMaxSteps, table.depth);
      Operand panel(random, product.weight, Values(weights.values.size()));
      weights.call.columns = columns;
      const size_t steps = weights.call.panel_steps;
      // Two segments that overlap, unless there is one step.
      const Segment segments[] = {{0, steps / 2}, {0, 0}};
      weights.call.segments = segments;
      weights.call.segment_count = 2;
      weights.call.steps = steps - steps / 2;
      table.expand[storage](weights.call, panel.data());
      ASSERT_TRUE(holds(panel, weights.values))
          << "expanding " << columns << " columns of " << dtype_name(weights.dtype);
    }
  }
}

void check_table(Random& random, const GemmKernels& table, const Product& product) {
  ASSERT_EQ(table.input_bytes, element_size(product.input));
  ASSERT_EQ(table.weight_bytes, element_size(product.weight));
  for (const Entry& entry : entries_of(table)) {
    for (size_t rows = 1; rows <= entry.most_rows; ++rows) {
      for (const size_t i : each_size(random, 1, std::max(kMaxSteps, table.lanes))) {
        ASSERT_TRUE(multiplies(random, table, product, entry, rows, 1 + (i + rows) % kMaxSteps,
                               i % table.lanes));
      }
    }
  }
  check_expanding(random, table, product);
}

void check_split_tables(Random& random, std::span<const GemmKernels> tables,
                        const Product& product) {
  for (const GemmKernels& table : tables) {
    if (table.depth != 0) check_table(random, table, product);
  }
}

TEST(Gemm, Floats) {
  on_each_target<FloatKernels>([](const FloatKernels& kernels, Random& random) {
    check_table(random, kernels.gemm, kFloatProduct);
    check_split_tables(random, kernels.split_gemms, kFloatProduct);
  });
}

TEST(Gemm, Words) {
  on_each_target<IntegerProductKernels>([](const IntegerProductKernels& kernels, Random& random) {
    check_table(random, kernels.word_gemm, kWordProduct);
    if (kernels.byte_gemm.depth == 0) check_split_tables(random, kernels.split_gemms, kWordProduct);
  });
}

TEST(Gemm, Bytes) {
  bool any = false;
  on_each_target<IntegerProductKernels>([&](const IntegerProductKernels& kernels, Random& random) {
    if (kernels.byte_gemm.depth == 0) return;
    any = true;
    const convlet_dtype input = kernels.byte_inputs_are_signed ? CONVLET_S8 : CONVLET_U8;
    check_table(random, kernels.byte_gemm, {input, CONVLET_S8, CONVLET_S32});
    check_split_tables(random, kernels.split_gemms, {input, CONVLET_S8, CONVLET_S32});
  });
  if (!any) GTEST_SKIP() << "no tested instruction set has dot products of bytes";
}

}  // namespace
}  // namespace convlet::test
