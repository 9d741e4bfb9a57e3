// PTX's instructions. `mul.hi.s32 d, a, b` is translated as `d = ptx::mul_hi<s32>(a, b)`.
#pragma once
#include <fenv.h>

#include <type_traits>

#include "thread.h"

using pred = bool;
using s8 = int8_t;
using s16 = int16_t;
using s32 = int32_t;
using s64 = int64_t;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using b8 = u8;
using b16 = u16;
using b32 = u32;
using b64 = u64;
using f16 = _Float16;
using f32 = float;
using f64 = double;

#define INLINE inline __attribute__((always_inline))

// It holds any type, and is read as any.
struct Register {
  u64 bits;

  Register() = default;

  template <class T>
  INLINE Register(T value) {
    if constexpr (std::is_integral_v<T>) bits = value;
    else bits = 0, __builtin_memcpy(&bits, &value, sizeof value);
  }

  template <class T>
  INLINE operator T() const {
    T value;
    if constexpr (std::is_integral_v<T>) value = bits;
    else __builtin_memcpy(&value, &bits, sizeof value);
    return value;
  }
};

struct bf16 {
  u16 bits;

  bf16() = default;
  bf16(f64 value) {
    u32 wide = Register(f32(value)).bits;
    bits = value != value ? 0x7FFF : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
  }
  operator f32() const { return Register(u32(bits) << 16); }
};

// Sets the direction of rounding for one statement.
struct Rounding {
  explicit Rounding(int direction) { fesetround(direction); }
  ~Rounding() { fesetround(FE_TONEAREST); }
};

namespace ptx {

template <class T> constexpr int kBits = 8 * sizeof(T);
template <class T> constexpr bool kIsInteger = std::is_integral_v<T>;
template <class T> using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;

#define FOR_ANY template <class T> INLINE

// Signed integers wrap, since kernels are compiled with -fwrapv.
FOR_ANY T add(T a, T b) { return a + b; }
FOR_ANY T sub(T a, T b) { return a - b; }
FOR_ANY T mul(T a, T b) { return a * b; }
FOR_ANY T mad(T a, T b, T c) { return a * b + c; }
FOR_ANY T neg(T a) { return -a; }
FOR_ANY T mul_hi(T a, T b) { return Wide<T>(a) * b >> kBits<T>; }
FOR_ANY T mad_hi(T a, T b, T c) { return mul_hi(a, b) + c; }
FOR_ANY u64 mul_wide(T a, T b) { return u64(a) * u64(b); }
FOR_ANY u64 mad_wide(T a, T b, u64 c) { return mul_wide(a, b) + c; }
FOR_ANY T rem(T a, T b) { return b ? Wide<T>(a) % b : -1; }

FOR_ANY T div(T a, T b) {
  if constexpr (kIsInteger<T>) return b ? Wide<T>(a) / b : -1;
  else return a / b;
}

FOR_ANY T abs(T a) {
  if constexpr (kIsInteger<T>) return a < 0 ? -a : a;
  else return __builtin_fabs(a);
}

// A NaN gives way to the other operand, and -0 is less than 0.
FOR_ANY T min(T a, T b) { return b != b || a < b || (a == b && __builtin_signbit(f64(a))) ? a : b; }
FOR_ANY T max(T a, T b) { return b != b || a > b || (a == b && !__builtin_signbit(f64(a))) ? a : b; }
FOR_ANY T min_NaN(T a, T b) { return a != a ? a : b != b ? b : min(a, b); }
FOR_ANY T max_NaN(T a, T b) { return a != a ? a : b != b ? b : max(a, b); }

FOR_ANY T fma(T a, T b, T c) {
  if constexpr (std::is_same_v<T, f32>) return __builtin_fmaf(a, b, c);
  else return __builtin_fma(a, b, c);
}

// A GPU's approximations are less exact than these.
FOR_ANY T rcp(T a) { return 1 / f64(a); }
FOR_ANY T sqrt(T a) { return __builtin_sqrt(a); }
FOR_ANY T rsqrt(T a) { return 1 / __builtin_sqrt(a); }
FOR_ANY T ex2(T a) { return __builtin_exp2(a); }
FOR_ANY T lg2(T a) { return __builtin_log2(a); }
FOR_ANY T sin(T a) { return __builtin_sin(a); }
FOR_ANY T cos(T a) { return __builtin_cos(a); }
FOR_ANY T tanh(T a) { return __builtin_tanh(a); }
FOR_ANY T copysign(T sign, T a) { return __builtin_copysign(a, sign); }

FOR_ANY T and_(T a, T b) { return a & b; }
FOR_ANY T or_(T a, T b) { return a | b; }
FOR_ANY T xor_(T a, T b) { return a ^ b; }
FOR_ANY T not_(T a) { return a ^ T(-1); }
FOR_ANY T shl(T a, u32 count) { return count < kBits<T> ? u64(a) << count : 0; }
FOR_ANY T shr(T a, u32 count) { return Wide<T>(a) >> (count < kBits<T> ? count : kBits<T>); }
FOR_ANY T shf_l_wrap(T low, T high, u32 count) { return (u64(high) << 32 | low) << count % 32 >> 32; }
FOR_ANY T shf_r_wrap(T low, T high, u32 count) { return (u64(high) << 32 | low) >> count % 32; }
FOR_ANY T shf_l_clamp(T low, T high, u32 count) { return count < 32 ? shf_l_wrap(low, high, count) : low; }
FOR_ANY T shf_r_clamp(T low, T high, u32 count) { return count < 32 ? shf_r_wrap(low, high, count) : high; }
FOR_ANY u32 popc(T a) { return __builtin_popcountll(a); }
FOR_ANY u32 clz(T a) { return a ? __builtin_clzll(a) - (64 - kBits<T>) : kBits<T>; }
FOR_ANY T bfe(T a, u8 start, u8 length) { return shr(shl(shr(a, start), kBits<T> - length), kBits<T> - length); }

FOR_ANY T bfi(T field, T a, u8 start, u8 length) {
  T mask = shl<T>(shl<T>(1, length) - 1, start);
  return (a & ~mask) | (shl(field, start) & mask);
}

FOR_ANY T brev(T a) {
  T reversed = 0;
  for (int n = 0; n < kBits<T>; n++) reversed = reversed << 1 | (a >> n & 1);
  return reversed;
}

// Each digit of `choices` picks a byte, or with its top bit that byte's sign.
FOR_ANY T prmt(T low, T high, T choices) {
  T result = 0;
  for (int n = 0; n < 4; n++, choices >>= 4) {
    s8 byte = (u64(high) << 32 | low) >> 8 * (choices & 7);
    result |= T(u8(choices & 8 ? byte >> 7 : byte)) << 8 * n;
  }
  return result;
}

FOR_ANY Register mov(Register a) { return a; }
FOR_ANY Register cvta(Register address) { return address; }
FOR_ANY Register selp(Register a, Register b, pred choice) { return choice ? a : b; }

FOR_ANY pred setp_nan(T a, T b) { return a != a || b != b; }
FOR_ANY pred setp_num(T a, T b) { return !setp_nan(a, b); }

// The second form is also true if either operand is NaN.
#define COMPARISON(name, is)                                                  \
  FOR_ANY pred setp_##name(T a, T b) { return setp_num(a, b) && a is b; }     \
  FOR_ANY pred setp_##name##u(T a, T b) { return setp_nan(a, b) || a is b; }
COMPARISON(eq, ==)
COMPARISON(ne, !=)
COMPARISON(lt, <)
COMPARISON(le, <=)
COMPARISON(gt, >)
COMPARISON(ge, >=)

#define CONVERSION template <class To, class From> INLINE To

// A float saturates as it becomes an integer, and NaN becomes 0.
CONVERSION cvt(From a) {
  if constexpr (kIsInteger<To> && !kIsInteger<From>) {
    To least = std::is_signed_v<To> ? u64(1) << (kBits<To> - 1) : 0, most = ~least;
    return a != a ? 0 : f64(a) <= f64(least) ? least : f64(a) >= f64(most) ? most : To(f64(a));
  } else if constexpr (std::is_same_v<To, bf16> || std::is_same_v<From, bf16>) {
    return To(f64(a));
  } else {
    return To(a);
  }
}

CONVERSION cvt_rni(From a) { return cvt<To>(__builtin_nearbyint(a)); }
CONVERSION cvt_rzi(From a) { return cvt<To>(__builtin_trunc(a)); }
CONVERSION cvt_rmi(From a) { return cvt<To>(__builtin_floor(a)); }
CONVERSION cvt_rpi(From a) { return cvt<To>(__builtin_ceil(a)); }
CONVERSION cvt_sat(From a) { return min<f64>(max<f64>(a, 0), 1); }

// `bounds` has the last lane of a segment in its first byte, and the segments' mask in its second.
inline Register shuffle(const Thread &thread, char mode, u64 value, u32 by, u32 bounds, Register &is_within) {
  int lane = thread.laneid, mask = bounds >> 8 & 31, first = lane & mask;
  int bound = first | (bounds & 31 & ~mask), step = by & 31, source = first | (step & ~mask);
  if (mode == 'b') source = lane ^ step;
  if (mode == 'd') source = lane + step;
  if (mode == 'u') source = lane - step;
  is_within = mode == 'u' ? source >= bound : source <= bound;
  return thread.exchange(value, is_within.bits ? source : lane);
}

}  // namespace ptx
