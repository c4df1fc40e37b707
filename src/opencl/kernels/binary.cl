// Add and multiply. A work item computes LANES elements that follow one another in the output's
// row-major order, even across rows, so that short rows leave no lanes idle.
//
// Options: LANES; ADD or MULTIPLY; F32, INTEGER, FLOAT_ROUNDING or FIXED_POINT; and the stored
// types A_TYPE, B_TYPE and OUTPUT, each uchar, short, int or float.

typedef struct BinaryOperand Operand;
typedef struct BinaryArguments Arguments;

#ifdef ADD
#define COMBINE(a, b) ((a) + (b))
#else
#define COMBINE(a, b) ((a) * (b))
#endif

typedef struct {
  uint offset;  // in elements
  uint run;     // how many elements from here on lie along the innermost axis
} Place;

// Unrolled, since a GPU copies an argument to slow memory if a variable indexes it.
INLINE Place locate(const Operand* operand, uint index) {
  Place place = {0, 0};
#pragma unroll
  for (uint axis = 0; axis < kMaxAxes; ++axis) {
    const bool is_last = axis + 1 == operand->axes;
    uint digit = index;
    if (!is_last) digit = take(&index, operand->sizes[axis]);
    if (axis == 0) place.run = operand->sizes[0] - digit;
    place.offset += digit * operand->steps[axis];
    if (is_last) break;
  }
  return place;
}

// Returns the offset and moves on to the next element. Two axes, which is all that an operand for
// each channel or each pixel has, need no division.
INLINE uint advance(const Operand* operand, Place* place) {
  const uint offset = place->offset;
  const bool row_ends = place->run == 1;
  const uint row_step = operand->steps[1] - (operand->sizes[0] - 1) * operand->steps[0];
  place->offset += row_ends ? row_step : operand->steps[0];
  place->run = row_ends ? operand->sizes[0] : place->run - 1;
  return offset;
}

// Runs `statement` for each `lane` of a vector that starts at `place` and need not be adjacent.
#define FOR_EACH_LANE(statement)                                  \
  _Pragma("unroll 1") for (uint lane = 0; lane < lanes; ++lane) { \
    if (place.run == 0) place = locate(operand, first + lane);    \
    statement;                                                    \
    place.offset += operand->steps[0];                            \
    --place.run;                                                  \
  }

// A GPU moves a vector at once only if it knows that it is aligned.
#define IS_ALIGNED(pointer) ((size_t)(pointer) % (LANES * sizeof(*(pointer))) == 0)

#define DEFINE_LOAD(name, T)                                                                     \
  INLINE VECTOR(T) name(global const T* data, const Operand* operand, uint first, uint lanes) {  \
    Place place = locate(operand, first);                                                        \
    global const T* from = data + place.offset;                                                  \
    if (place.run >= LANES && operand->steps[0] == 0) return (VECTOR(T))(*from);                 \
    if (place.run >= LANES && operand->steps[0] == 1) {                                          \
      return IS_ALIGNED(from) ? *(global const VECTOR(T)*)from : LOAD(from);                     \
    }                                                                                            \
    if (operand->axes == 2 && lanes == LANES) {                                                  \
      T all[LANES];                                                                              \
      _Pragma("unroll") for (int i = 0; i < LANES; ++i) all[i] = data[advance(operand, &place)]; \
      return LOAD(all);                                                                          \
    }                                                                                            \
    T some[LANES] = {0};                                                                         \
    FOR_EACH_LANE(some[lane] = data[place.offset])                                               \
    return LOAD(some);                                                                           \
  }

DEFINE_LOAD(load_a, A_TYPE)
DEFINE_LOAD(load_b, B_TYPE)

INLINE void store(VECTOR(OUTPUT) value, global OUTPUT* data, const Operand* operand, uint first,
                  uint lanes) {
  Place place = locate(operand, first);
  global OUTPUT* to = data + place.offset;
  if (place.run < LANES || operand->steps[0] != 1) {
    OUTPUT all[LANES];
    STORE(value, all);
    FOR_EACH_LANE(data[place.offset] = all[lane])
  } else if (IS_ALIGNED(to)) {
    *(global VECTOR(OUTPUT)*)to = value;
  } else {
    STORE(value, to);
  }
}

#ifdef F32

INLINE Floats compute(const Arguments* p, Floats a, Floats b) {
  Floats result = COMBINE(a, b);
#ifdef MULTIPLY
  result *= p->product_multiplier;
#endif
  return limit(result, p->float_min, p->float_max);
}

#else

// These take the inputs less their zero points, and give the output less its own.
#if defined(INTEGER)

// Only s32 needs 64 bits. A narrower product has nothing but its sign left after 31 shifts.
INLINE Ints combine(const Arguments* p, Ints a, Ints b, int low, int high) {
  Ints result;
  if (sizeof(OUTPUT) == 4) {
    const Longs exact = COMBINE(CONVERT(long, a), CONVERT(long, b)) >> p->shift;
    result = AS(int, CONVERT(uint, p->wraps ? exact : clamp(exact, (long)low, (long)high)));
  } else {
    result = COMBINE(a, b) >> min(p->shift, 31);
    const int mask = sizeof(OUTPUT) == 1 ? 0xFF : 0xFFFF;
    if (p->wraps) result = ((result - p->lowest) & mask) + p->lowest;
  }
  return clamp(result, low, high);
}

#elif defined(FLOAT_ROUNDING)

INLINE Ints combine(const Arguments* p, Ints a, Ints b, int low, int high) {
#ifdef ADD
  const Floats real = CONVERT(float, a) * p->a_multiplier + CONVERT(float, b) * p->b_multiplier;
#else
  const Floats real = CONVERT(float, a * b) * p->product_multiplier;
#endif
  return round_within(real, low, high);
}

#else

INLINE Ints scaled(Ints value, struct FixedPoint by) {
  return scale_down(value, (Ints)by.multiplier, (Ints)by.right_shift);
}

INLINE Ints combine(const Arguments* p, Ints a, Ints b, int low, int high) {
#ifdef ADD
  const int headroom = 1 << p->shift;
  const Ints exact = scaled(a * headroom, p->a_fixed) + scaled(b * headroom, p->b_fixed);
#else
  const Ints exact = saturating_shift_left(a * b, (Ints)p->output_fixed.left_shift);
#endif
  return clamp(scaled(exact, p->output_fixed), low, high);
}

#endif

INLINE Ints centered(Ints stored, const Operand* operand) {
  return (stored ^ (int)operand->flip) - operand->zero_point;
}

INLINE VECTOR(OUTPUT) compute(const Arguments* p, VECTOR(A_TYPE) a, VECTOR(B_TYPE) b) {
  const Ints result = combine(p, centered(CONVERT(int, a), &p->a), centered(CONVERT(int, b), &p->b),
                              p->min, p->max);
  return CONVERT(OUTPUT, (result + p->output.zero_point) ^ (int)p->output.flip);
}

#endif

kernel void binary(global const uchar* a, ulong a_offset, global const uchar* b, ulong b_offset,
                   global uchar* output, ulong output_offset, Arguments p) {
  a += a_offset;
  b += b_offset;
  output += output_offset;
  const uint item = get_global_id(0);
  if (item < p.plain_vectors) {
    const VECTOR(A_TYPE) x = ((global const VECTOR(A_TYPE)*)a)[item];
    const VECTOR(B_TYPE) y = ((global const VECTOR(B_TYPE)*)b)[item];
    ((global VECTOR(OUTPUT)*)output)[item] = compute(&p, x, y);
    return;
  }
  const uint first = item * LANES;
  if (first >= p.elements) return;
  const uint lanes = min(p.elements - first, (uint)LANES);
  const VECTOR(A_TYPE) x = load_a((global const A_TYPE*)a, &p.a, first, lanes);
  const VECTOR(B_TYPE) y = load_b((global const B_TYPE*)b, &p.b, first, lanes);
  store(compute(&p, x, y), (global OUTPUT*)output, &p.output, first, lanes);
}
