// Vectors of LANES elements, and the two roundings. Every float operation here and in the kernels
// is one that OpenCL requires to be correctly rounded.
#pragma OPENCL FP_CONTRACT OFF

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)
#define VECTOR(type) PASTE(type, LANES)
#define CONVERT(type, value) PASTE(convert_, VECTOR(type))(value)
#define AS(type, value) PASTE(as_, VECTOR(type))(value)
#define LOAD(from) VECTOR(vload)(0, from)
#define STORE(value, to) VECTOR(vstore)(value, 0, to)
#define INLINE static inline __attribute__((always_inline))

typedef VECTOR(uchar) Bytes;
typedef VECTOR(int) Ints;
typedef VECTOR(uint) Uints;
typedef VECTOR(long) Longs;
typedef VECTOR(float) Floats;

// Takes the lowest digit, in base `size`, off an index.
INLINE uint take(uint* index, uint size) {
  const uint digit = *index % size;
  *index /= size;
  return digit;
}

// Unlike clamp(), this keeps a NaN.
INLINE Floats limit(Floats value, float low, float high) {
  return value < low ? (Floats)low : value > high ? (Floats)high : value;
}

// Ties to even, for limits within 2^22: adding 1.5 * 2^23 leaves the integer in the low bits.
INLINE Ints round_within(Floats value, int low, int high) {
  return AS(int, limit(value, low, high) + 0x1.8p23f) - as_int(0x1.8p23f);
}

// The steps that FixedPointMultiplier describes. A true comparison of vectors is -1.
INLINE Ints saturating_shift_left(Ints value, Ints shift) {
  const Ints shifted = AS(int, AS(uint, value) << AS(uint, shift));
  return shifted >> shift == value ? shifted : (value >> 31) ^ INT_MAX;
}

INLINE Ints scale_down(Ints value, Ints multiplier, Ints shift) {
  const Longs product = CONVERT(long, value) * CONVERT(long, multiplier);
  const Ints high = CONVERT(int, (product + (1L << 30)) >> 31);
  const Ints mask = (Ints)INT_MAX >> (31 - shift);
  return (high >> shift) - ((high & mask) > (mask >> 1) - (high < 0));
}
