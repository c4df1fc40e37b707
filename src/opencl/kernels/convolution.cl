// Quantized convolution. A work item computes LANES channels of a tile of pixels, and neighbouring
// items take neighbouring channels, so that they touch adjacent addresses.
//
// Options: LANES; DEPTHWISE_3X3=<stride>, DEPTHWISE or IGEMM; FLOAT_ROUNDING, FIXED_POINT or
// UNSCALED; and WIDE if a sum could pass 32 bits.

#ifdef DEPTHWISE_3X3
enum { kRows = kSquareTileRows, kColumns = kSquareTileColumns };
#else
enum { kRows = 1, kColumns = kTileColumns };
#endif

#ifdef UNSCALED
#define OUTPUT int
#else
#define OUTPUT uchar
#endif

#ifdef WIDE
#define SUM long
typedef Longs Sums;
INLINE Sums add_product(Sums sums, Ints x, Ints w) { return sums + CONVERT(long, x * w); }
#else
#define SUM int
typedef Ints Sums;
INLINE Sums add_product(Sums sums, Ints x, Ints w) { return mad24(x, w, sums); }
#endif

typedef struct ConvolutionArguments Arguments;

typedef struct {
  // Whether every vector is whole and at a multiple of its size, so that a GPU moves it at once.
  bool aligned;
  uint lanes;  // that hold channels
  uint row;  // of the tile's first output
  uint column;
  global const uchar* image;  // at the first input channel that this item reads
  global const uchar* zeros;  // a pixel of padding
  global const VECTOR(short)* weights;  // less their zero points; a->vectors apart
} Tile;

// A position in the padding before the input wraps around, and so lies past its end.
INLINE uint position(const struct ConvolutionAxis* axis, uint output, uint tap) {
  return output * axis->stride + tap * axis->dilation - axis->pad;
}

INLINE global const uchar* pixel_at(const Arguments* a, const Tile* tile, uint y, uint x) {
  const bool inside = (y < a->rows.input) & (x < a->columns.input);
  return inside ? tile->image + (y * a->rows.input_step + x * a->columns.input_step) : tile->zeros;
}

INLINE Ints weights_at(const Arguments* a, const Tile* tile, uint tap) {
  return CONVERT(int, tile->weights[tap * a->vectors]);
}

// The narrow sums take the inputs as they are, since their bias has the zero point folded in.
INLINE int unfolded_zero_point(const Arguments* a, const Tile* tile) {
#ifdef WIDE
  return tile->zeros[0] ^ a->input_flip;
#else
  return 0;
#endif
}

INLINE Ints load_channels(const Arguments* a, const Tile* tile, global const uchar* from) {
  Bytes bytes;
  if (tile->aligned) {
    bytes = *(global const Bytes*)from;
  } else if (tile->lanes == LANES) {
    bytes = LOAD(from);
  } else {
    uchar some[LANES] = {0};
    for (uint lane = 0; lane < tile->lanes; ++lane) some[lane] = from[lane];
    bytes = LOAD(some);
  }
  return CONVERT(int, bytes ^ (uchar)a->input_flip) - unfolded_zero_point(a, tile);
}

#if defined(DEPTHWISE_3X3)

// Each input is loaded once, and goes into every output whose window holds it.
INLINE void accumulate(const Arguments* a, const Tile* tile, Sums* sums) {
  enum { kStride = DEPTHWISE_3X3 };
  Ints weights[9];
#pragma unroll
  for (int tap = 0; tap < 9; ++tap) weights[tap] = weights_at(a, tile, tap);
  const uint top = position(&a->rows, tile->row, 0);
  const uint left = position(&a->columns, tile->column, 0);
#pragma unroll
  for (int y = 0; y < (kRows - 1) * kStride + 3; ++y) {
#pragma unroll
    for (int x = 0; x < (kColumns - 1) * kStride + 3; ++x) {
      const Ints input = load_channels(a, tile, pixel_at(a, tile, top + y, left + x));
#pragma unroll
      for (int i = 0; i < kRows * kColumns; ++i) {
        const int tap_y = y - i / kColumns * kStride;
        const int tap_x = x - i % kColumns * kStride;
        if (tap_y >= 0 && tap_y < 3 && tap_x >= 0 && tap_x < 3) {
          sums[i] = add_product(sums[i], input, weights[tap_y * 3 + tap_x]);
        }
      }
    }
  }
}

#else

// Adds one place of the window, where output i meets pixels[i].
#if defined(DEPTHWISE)

INLINE void add_place(const Arguments* a, const Tile* tile, uint place,
                      global const uchar* const* pixels, Sums* sums) {
  const Ints weights = weights_at(a, tile, place);
#pragma unroll
  for (int i = 0; i < kColumns; ++i) {
    sums[i] = add_product(sums[i], load_channels(a, tile, pixels[i]), weights);
  }
}

#else

// An aligned input is read four channels at a time.
INLINE void add_place(const Arguments* a, const Tile* tile, uint place,
                      global const uchar* const* pixels, Sums* sums) {
  const int step = tile->aligned ? 4 : 1;
  const int offset = unfolded_zero_point(a, tile);
  for (uint channel = 0; channel < a->group_inputs; channel += step) {
    uint words[kColumns];
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      global const uchar* from = pixels[i] + channel;
      words[i] = (tile->aligned ? *(global const uint*)from : *from) ^ a->input_flip * 0x01010101;
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (k >= step) break;
      const Ints weights = weights_at(a, tile, place * a->group_inputs + channel + k);
#pragma unroll
      for (int i = 0; i < kColumns; ++i) {
        sums[i] = add_product(sums[i], (Ints)((int)(words[i] >> 8 * k & 0xFF) - offset), weights);
      }
    }
  }
}

#endif

INLINE void accumulate(const Arguments* a, const Tile* tile, Sums* sums) {
  for (uint tap_y = 0; tap_y < a->rows.taps; ++tap_y) {
    const uint y = position(&a->rows, tile->row, tap_y);
    for (uint tap_x = 0; tap_x < a->columns.taps; ++tap_x) {
      global const uchar* pixels[kColumns];
#pragma unroll
      for (int i = 0; i < kColumns; ++i) {
        pixels[i] = pixel_at(a, tile, y, position(&a->columns, tile->column + i, tap_x));
      }
      add_place(a, tile, tap_y * a->columns.taps + tap_x, pixels, sums);
    }
  }
}

#endif

INLINE VECTOR(OUTPUT) finish(const Arguments* a, Sums sums, const Ints* parameters) {
#ifdef WIDE
  Ints value = CONVERT(int, clamp(sums, (long)INT_MIN, (long)INT_MAX));
#else
  Ints value = sums;
#endif
  const int low = a->output_min - a->output_zero_point;
  const int high = a->output_max - a->output_zero_point;
#if defined(FLOAT_ROUNDING)
  value = round_within(CONVERT(float, value) * AS(float, parameters[kMultiplier]), low, high);
#else
#if defined(FIXED_POINT)
  value = scale_down(saturating_shift_left(value, parameters[kLeftShift]), parameters[kMultiplier],
                     parameters[kRightShift]);
#endif
  value = clamp(value, low, high);
#endif
  return CONVERT(OUTPUT, value + a->output_zero_point);
}

INLINE void store_channels(const Tile* tile, VECTOR(OUTPUT) value, global OUTPUT* to) {
  if (tile->aligned) {
    *(global VECTOR(OUTPUT)*)to = value;
  } else if (tile->lanes == LANES) {
    STORE(value, to);
  } else {
    OUTPUT all[LANES];
    STORE(value, all);
    for (uint lane = 0; lane < tile->lanes; ++lane) to[lane] = all[lane];
  }
}

INLINE void convolve(bool aligned, global const uchar* input, global uchar* output,
                     global const VECTOR(short)* weights, global const Ints* channel_parameters,
                     global const uchar* zeros, const Arguments* a) {
  uint index = get_global_id(0);
  if (index >= a->items) return;
  Tile tile = {.aligned = aligned, .zeros = zeros};
  const uint vector = take(&index, a->vectors);
  tile.column = take(&index, a->columns.tiles) * kColumns;
  tile.row = take(&index, a->rows.tiles) * kRows;
  tile.weights = weights + vector;
#ifdef IGEMM
  const uint group = vector / a->group_vectors;
  const uint channel = vector % a->group_vectors * LANES;
  tile.image = input + (index * a->input_image_step + group * a->group_inputs);
#else
  const uint group = 0;
  const uint channel = vector * LANES;
  tile.image = input + (index * a->input_image_step + channel);
#endif
  tile.lanes = min(a->group_outputs - channel, (uint)LANES);

  Ints parameters[kChannelParameters];
#pragma unroll
  for (int i = 0; i < kChannelParameters; ++i) {
    parameters[i] = channel_parameters[i * a->vectors + vector];
  }
  Sums sums[kRows * kColumns];
#pragma unroll
  for (int i = 0; i < kRows * kColumns; ++i) sums[i] = CONVERT(SUM, parameters[kBias]);
  accumulate(a, &tile, sums);

  output += index * a->output_image_step + (group * a->group_outputs + channel) * sizeof(OUTPUT);
#pragma unroll
  for (int i = 0; i < kRows * kColumns; ++i) {
    const uint y = tile.row + i / kColumns;
    const uint x = tile.column + i % kColumns;
    if (y < a->rows.output && x < a->columns.output) {
      global uchar* to = output + (y * a->rows.output_step + x * a->columns.output_step);
      store_channels(&tile, finish(a, sums[i], parameters), (global OUTPUT*)to);
    }
  }
}

#define KERNEL(name, aligned)                                                                     \
  kernel void name(global const uchar* input, ulong input_offset, global uchar* output,           \
                   ulong output_offset, Arguments arguments, global const VECTOR(short)* weights, \
                   global const Ints* channel_parameters, global const uchar* zeros) {            \
    convolve(aligned, input + input_offset, output + output_offset, weights, channel_parameters,  \
             zeros, &arguments);                                                                  \
  }

KERNEL(convolve_aligned, true)
KERNEL(convolve_anywhere, false)
