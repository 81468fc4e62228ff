#include "hlo/mlir/to_hlo/special_functions.h"

#include <boost/math/special_functions/bernoulli.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "hlo/mlir/to_hlo/formula.h"
#include "hlo/mlir/to_hlo/interpolation.h"
#include "xla/float_formats.h"

// Each function is split into a part that elementary functions give, and a smooth rest. The rest
// is interpolated from Boost's values, with as many terms as the type needs.

namespace tilewright::mlir {
namespace {

using enum Opcode;
using Exact = long double;

constexpr double kPi = std::numbers::pi;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

bool IsDouble(Term x) { return x.type() == ElementType::kF64; }
Term Abs(Term x) { return Apply(kAbs, x); }
Term Log(Term x) { return Apply(kLog, x); }
Term IsWhole(Term x) { return Equal(x, Apply(kFloor, x)); }
Term IsOdd(Term whole) { return Unequal(whole * 0.5, Apply(kFloor, whole * 0.5)); }
// Of the gamma function.
Term IsPole(Term x) { return IsWhole(x) & Less(x, 0.5); }

Term Fitted(absl::FunctionRef<Exact(Exact)> function, Term x, double low, double high) {
  const std::vector<double> coefficients =
      Interpolate(function, low, high, FormatOf(x.type()).epsilon() / 8);
  const Term u = x * (2 / (high - low)) - (high + low) / (high - low);
  Term sum = u.Like(coefficients[0]);
  for (const double coefficient : absl::MakeSpan(coefficients).subspan(1))
    sum = sum * u + coefficient;
  return sum;
}

Term ErfcOf(Term x) {
  const double underflows_at = IsDouble(x) ? 27.3 : 10.1;
  const auto rest = [](Exact t) {
    const Exact a = 3 / t - 3;
    return boost::math::erfc(a) * std::exp(a * a) / t;
  };
  const Term t = 3 / (Abs(x) + 3);
  const Term decay = Apply(kExponential, -(x * x));
  const Term tail = decay * (t * Fitted(rest, t, 3 / (underflows_at + 3), 1));
  return Where(Less(x, 0), 2 - tail, tail);
}

Term ErfInvOf(Term x) {
  // The variable is u = sqrt(6 - log(1 - x^2)), in which both the middle and the tails are smooth.
  const auto over_x = [](Exact u) {
    const Exact squared_gap = std::exp(6 - u * u);
    const Exact a = std::sqrt(-std::expm1(6 - u * u));
    return (a < 0.5 ? boost::math::erf_inv(a) : boost::math::erfc_inv(squared_gap / (1 + a))) / a;
  };
  const Term gap = 1 - Abs(x);
  const Term u = Apply(kSqrt, 6 - Log(gap * (Abs(x) + 1)));
  const double last = std::sqrt(6 - std::log(FormatOf(x.type()).epsilon()));
  constexpr double kSeam = 3.3;
  const Term middle = Fitted(over_x, u, std::sqrt(6), kSeam);
  const Term tail = Fitted(over_x, u, kSeam, last);
  return x * Where(Equal(gap, 0), kInfinity, Where(Less(u, kSeam), middle, tail));
}

// Of x >= 1/2, what Stirling's formula leaves. The variable 1 / (x + 1) makes all of that finite.
Term StirlingRest(absl::FunctionRef<Exact(Exact)> rest, Term x) {
  return Fitted([&](Exact t) { return rest(1 / t - 1); }, 1 / (x + 1), 0, 2.0 / 3);
}

// The distance to the nearest whole number, of which a sine is exact even for a large x.
Term Fraction(Term x) { return x - Apply(kRoundNearestEven, x); }

Term LgammaOf(Term x) {
  const Term reflects = Less(x, 0.5);
  const Term z = Where(reflects, 1 - x, x);
  const auto rest = [](Exact a) {
    // Far out, the difference would lose its digits.
    if (a > 100)
      return std::log(2 * std::numbers::pi_v<Exact>) / 2 - 1 + 1 / (12 * a) -
             1 / (360 * a * a * a) + 1 / (1260 * std::pow(a, 5)) - 1 / (1680 * std::pow(a, 7)) +
             0.5L;
    return boost::math::lgamma(a) - (a - 0.5L) * (std::log(a) - 1);
  };
  const Term leading = (z - 0.5) * (Log(z) - 1);
  const Term direct = leading + StirlingRest(rest, z);
  const Term sine = Abs(Apply(kSine, Fraction(x) * kPi));
  const Term reflected = std::log(kPi) - Log(sine) - direct;
  const Term is_root = Equal(x, 1) | Equal(x, 2);
  return Where(Equal(Abs(x), kInfinity), kInfinity,
               Where(is_root, 0, Where(reflects, reflected, direct)));
}

Term DigammaOf(Term x) {
  const Term reflects = Less(x, 0.5);
  const Term z = Where(reflects, 1 - x, x);
  const auto rest = [](Exact a) { return (boost::math::digamma(a) - std::log(a)) * a; };
  const Term leading = Log(z);
  const Term direct = leading + StirlingRest(rest, z) / z;
  const Term reflected = direct - kPi / Apply(kTan, Fraction(x) * kPi);
  return Where(IsPole(x), kNan, Where(reflects, reflected, direct));
}

Term BesselI1eOf(Term x) {
  const auto scaled = [](Exact a) {
    if (a < 50) return boost::math::cyl_bessel_i(1, a) * std::exp(-a);
    // Hankel's series, where the function itself would overflow.
    Exact sum = 0;
    Exact term = 1 / std::sqrt(2 * std::numbers::pi_v<Exact> * a);
    for (int k = 1; k < 30; ++k) {
      sum += term;
      term *= ((2 * k - 1) * (2 * k - 1) - 4) / (8 * k * a);
    }
    return sum;
  };
  constexpr double kSeam = 8;
  const auto near = [&](Exact t) {
    const Exact a = 4 / t - 4;
    return scaled(a) / (a * t);
  };
  const auto far = [&](Exact inverse) { return scaled(1 / inverse) / std::sqrt(inverse); };
  const Term a = Abs(x);
  const Term t = 4 / (a + 4);
  const Term inner = x * t * Fitted(near, t, 4 / (kSeam + 4), 1);
  const Term outer = Fitted(far, 1 / a, 0, 1 / kSeam) * Apply(kRsqrt, a);
  return Where(Less(a, kSeam), inner, Where(Less(x, 0), -outer, outer));
}

// The first terms of the sum, and Euler and Maclaurin's formula for the rest.
Term ZetaOf(Term x, Term q) {
  constexpr int kSummed = 10;
  const int corrections = IsDouble(x) ? 12 : 6;
  const Term exponent = -x;
  Term sum = Apply(kPower, q, exponent);
  for (int k = 1; k < kSummed; ++k) sum = Apply(kPower, q + k, exponent) + sum;
  const Term a = q + kSummed;
  const Term inverse = 1 / a;
  Term series = x.Like(0);
  for (int k = corrections; k >= 1; --k) {
    const Term rising = (x + (2 * k - 1)) * inverse;
    const Term further = rising * ((x + 2 * k) * inverse) * series;
    series = further + boost::math::bernoulli_b2n<double>(k) / std::tgamma(2 * k + 1);
  }
  const Term last = Apply(kPower, a, exponent);
  const Term integral = a / (x - 1);
  const Term rest = last * (integral + 0.5 + x * inverse * series);
  Term value = Where(Equal(last, 0), sum, sum + rest);
  const Term has_pole = IsPole(q);
  value = Where(has_pole, Where(IsOdd(x), kNan, x.Like(kInfinity)), value);
  const Term is_complex = Where(IsWhole(x), Less(x, 1), has_pole | Less(q, 0));
  return Where(Equal(x, 1), kInfinity, Where(Less(x, 1) | is_complex, kNan, value));
}

Term PolygammaOf(Term n, Term x) {
  const Term next = n + 1;
  const Term factorial = Apply(kExponential, LgammaOf(next));
  const Term magnitude = factorial * ZetaOf(next, x);
  const Term higher = Where(IsOdd(n), magnitude, -magnitude);
  const Term value = Where(Equal(n, 0), DigammaOf(x), higher);
  return Where(Less(n, 0) | Unequal(n, Apply(kFloor, n)), kNan, value);
}

// Narrow types are computed as f32.
Term Widened(Builder& b, Instruction& x) {
  return Term(b, x).As(x.type() == ElementType::kF64 ? ElementType::kF64 : ElementType::kF32);
}

Instruction& Computed(Term (*formula)(Term), Builder& b, const Operands& x) {
  return formula(Widened(b, *x[0])).As(x[0]->type()).value();
}

Instruction& Computed(Term (*formula)(Term, Term), Builder& b, const Operands& x) {
  const Term first = Widened(b, *x[0]);
  return formula(first, Widened(b, *x[1])).As(x[0]->type()).value();
}

}  // namespace

Instruction& Erfc(Builder& b, const Operands& x) { return Computed(ErfcOf, b, x); }
Instruction& ErfInv(Builder& b, const Operands& x) { return Computed(ErfInvOf, b, x); }
Instruction& Lgamma(Builder& b, const Operands& x) { return Computed(LgammaOf, b, x); }
Instruction& Digamma(Builder& b, const Operands& x) { return Computed(DigammaOf, b, x); }
Instruction& BesselI1e(Builder& b, const Operands& x) { return Computed(BesselI1eOf, b, x); }
Instruction& Zeta(Builder& b, const Operands& x_and_q) { return Computed(ZetaOf, b, x_and_q); }
Instruction& Polygamma(Builder& b, const Operands& n_and_x) {
  return Computed(PolygammaOf, b, n_and_x);
}

// Floats of one sign are ordered as their bits are. Only bits are compared, since subnormals may
// count as zero.
Instruction& NextAfter(Builder& b, const Operands& x_and_goal) {
  const Term x(b, *x_and_goal[0]);
  const Term goal(b, *x_and_goal[1]);
  const int width = BitWidth(x.type());
  const ElementType type = ElementTypeNamed(absl::StrCat("u", width)).value_or(ElementType::kU8);
  const Term from = x.BitsAs(type);
  const Term to = goal.BitsAs(type);
  const Term one = from.LikeInteger(1);
  const Term sign = from.LikeInteger(static_cast<int64_t>(uint64_t{1} << (width - 1)));
  const Term rest = sign - one;
  const Term shrinks = Unequal(from & sign, to & sign) | Less(to & rest, from & rest);
  const Term from_zero = Where(Equal(to & rest, 0), to, (to & sign) | one);
  const Term moved =
      Where(Equal(from & rest, 0), from_zero, Where(shrinks, from - one, from + one));
  const Term next = Where(Equal(from, to), to, moved).BitsAs(x.type());
  return Where(Unequal(x, x) | Unequal(goal, goal), kNan, next).value();
}

Instruction& Square(Builder& b, const Operands& x) { return b.Binary(kMultiply, *x[0], *x[0]); }

Instruction& Conjugate(Builder& b, const Operands& x) {
  if (!IsComplex(x[0]->type())) return *x[0];
  const Term real = Apply(kReal, Term(b, *x[0]));
  return Apply(kComplex, real, -Apply(kImag, Term(b, *x[0]))).value();
}

}  // namespace tilewright::mlir
