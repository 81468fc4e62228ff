#include "hlo/evaluator/lapack.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "hlo/annotations.h"
#include "hlo/evaluator/decompositions.h"
#include "hlo/evaluator/linear_algebra.h"

namespace tilewright::evaluator {
namespace {

using Answer = std::optional<Literal>;

// LAPACK's options are letters, which the backend config gives by their codes: {uplo = 76 : ui8}.
char Option(const Invocation& call, absl::string_view name) {
  const std::string& config = call.instruction.annotations().backend_config;
  const size_t place = config.find(absl::StrCat(name, " = "));
  if (place == std::string::npos) return '\0';
  return static_cast<char>(std::strtol(&config[place + name.size() + 3], nullptr, 10));
}

// The sizes of the first operand, and shapes for results that go with it.
struct Problem {
  static std::optional<Problem> Of(const Invocation& call, size_t operand_count) {
    if (call.operands.size() != operand_count) return std::nullopt;
    const Shape& shape = call.operand_shape(0);
    if (shape.rank() < 2 || !IsFloat(RealPartType(shape.type()))) return std::nullopt;
    const DimSpan dims = shape.dims();
    return Problem{shape.type(), dims.first(dims.size() - 2), dims[dims.size() - 2], dims.back()};
  }

  int64_t k() const { return std::min(m, n); }
  Shape Array(ElementType of, DimSpan last) const { return {of, Join(batch, last)}; }
  Literal Zeros(int64_t rows, int64_t columns) const {
    return Literal(Array(type, {rows, columns}));
  }
  Literal Success() const { return Literal(Array(ElementType::kS32, {})); }

  ElementType type;
  DimSpan batch;
  int64_t m;
  int64_t n;
};

Literal Adjoint(const Literal& a) {
  Dims order = Sequence(a.shape().rank());
  std::swap(order.back(), order[order.size() - 2]);
  MatrixBatch<Complex> transposed(Transpose(a, order, 1));
  for (Complex& element : transposed.elements()) element = std::conj(element);
  return transposed.ToLiteral();
}

Answer Potrf(const Invocation& call) {
  const std::optional<Problem> p = Problem::Of(call, 1);
  if (!p || p->m != p->n) return std::nullopt;
  const Literal factor = Cholesky(call, Option(call, "uplo") == 'L');
  Literal failures = p->Success();
  for (int64_t i = 0; i < Product(p->batch) && p->n > 0; ++i) {
    failures.SetInteger(i, std::isnan(factor.GetDouble(i * p->n * p->n)) ? 1 : 0);
  }
  return Literal::Tuple({factor, failures});
}

Answer Trsm(const Invocation& call) {
  using Form = TriangularSolveConfig::Transpose;
  const std::optional<Problem> p = Problem::Of(call, 2);
  if (!p || p->m != p->n || call.operand_shape(1).rank() < 2) return std::nullopt;
  const char form = Option(call, "trans_x");
  const TriangularSolveConfig config = {.left_side = Option(call, "side") == 'L',
                                        .lower = Option(call, "uplo") == 'L',
                                        .unit_diagonal = Option(call, "diag") == 'U',
                                        .transpose_a = form == 'T'   ? Form::kTranspose
                                                       : form == 'C' ? Form::kAdjoint
                                                                     : Form::kNone};
  const Shape& b = call.operand_shape(1);
  const Dims last =
      config.left_side ? Dims{p->n, b.dims().back()} : Dims{b.dim(b.rank() - 2), p->n};
  if (!Compatible(b, p->Array(p->type, last))) return std::nullopt;
  return TriangularSolve(call, config);
}

Answer Getrf(const Invocation& call) {
  const std::optional<Problem> p = Problem::Of(call, 1);
  if (!p) return std::nullopt;
  return WithMatrixType(call.operands[0], [&]<typename T>(T) {
    MatrixBatch<T> a(call.operands[0]);
    std::vector<int64_t> pivots(a.count() * p->k());
    Literal failures = p->Success();
    for (int64_t i = 0; i < a.count(); ++i)
      failures.SetInteger(i, FactorLu<T>(call, a[i], &pivots[i * p->k()]));
    return Literal::Tuple(
        {a.ToLiteral(), FromLanes(p->Array(ElementType::kS32, {p->k()}), pivots), failures});
  });
}

Answer Geqrf(const Invocation& call) {
  const std::optional<Problem> p = Problem::Of(call, 1);
  if (!p) return std::nullopt;
  return WithMatrixType(call.operands[0], [&]<typename T>(T) {
    MatrixBatch<T> a(call.operands[0]);
    std::vector<T> taus(a.count() * p->k());
    for (int64_t i = 0; i < a.count(); ++i) FactorQr<T>(call, a[i], &taus[i * p->k()]);
    return Literal::Tuple({a.ToLiteral(), FromLanes(p->Array(p->type, {p->k()}), taus)});
  });
}

Answer Orgqr(const Invocation& call) {
  const std::optional<Problem> p = Problem::Of(call, 2);
  if (!p || call.operand_shape(1).rank() == 0) return std::nullopt;
  const int64_t k = call.operand_shape(1).dims().back();
  if (k > p->k() || !Compatible(call.operand_shape(1), p->Array(p->type, {k}))) return std::nullopt;
  return WithMatrixType(call.operands[0], [&]<typename T>(T) {
    MatrixBatch<T> reflectors(call.operands[0]);
    MatrixBatch<T> q(call.operands[0]);
    const std::vector<T> taus = ToLanes<T>(call.operands[1]);
    for (int64_t i = 0; i < q.count(); ++i) {
      MultiplyReflectors<T>(call, reflectors[i], absl::MakeSpan(taus).subspan(i * k, k), q[i]);
    }
    return q.ToLiteral();
  });
}

Answer Syevd(const Invocation& call) {
  const std::optional<Problem> p = Problem::Of(call, 1);
  if (!p || p->m != p->n) return std::nullopt;
  return WithMatrixType(call.operands[0], [&]<typename T>(T) {
    MatrixBatch<T> a(Option(call, "uplo") == 'L' ? call.operands[0] : Adjoint(call.operands[0]));
    MatrixBatch<T> vectors(call.operands[0]);
    std::vector<double> values(a.count() * p->n);
    for (int64_t i = 0; i < a.count(); ++i)
      FactorEigen<T>(call, a[i], &values[i * p->n], vectors[i]);
    return Literal::Tuple({vectors.ToLiteral(),
                           FromLanes(p->Array(RealPartType(p->type), {p->n}), values),
                           p->Success()});
  });
}

Answer Gesdd(const Invocation& call) {
  const std::optional<Problem> p = Problem::Of(call, 1);
  if (!p) return std::nullopt;
  // A wide matrix is the adjoint of a tall one, whose two sets of vectors change places.
  const bool is_wide = p->m < p->n;
  const int64_t longer = std::max(p->m, p->n);
  const int64_t vectors = Option(call, "mode") == 'S' ? p->k() : longer;
  if (!ValidateShape(p->Array(p->type, {longer, vectors})).ok()) return std::nullopt;
  return WithMatrixType(call.operands[0], [&]<typename T>(T) {
    MatrixBatch<T> a(is_wide ? Adjoint(call.operands[0]) : call.operands[0]);
    MatrixBatch<T> u(p->Zeros(longer, vectors));
    MatrixBatch<T> v(p->Zeros(p->k(), p->k()));
    std::vector<double> values(a.count() * p->k());
    for (int64_t i = 0; i < a.count(); ++i)
      FactorSingular<T>(call, a[i], &values[i * p->k()], u[i], v[i]);
    return Literal::Tuple(
        {call.operands[0], FromLanes(p->Array(RealPartType(p->type), {p->k()}), values),
         (is_wide ? v : u).ToLiteral(), Adjoint((is_wide ? u : v).ToLiteral()), p->Success()});
  });
}

}  // namespace

LapackRoutine FindLapackRoutine(absl::string_view target) {
  constexpr std::pair<absl::string_view, LapackRoutine> kRoutines[] = {
      {"potrf", Potrf}, {"trsm", Trsm},   {"getrf", Getrf}, {"geqrf", Geqrf}, {"orgqr", Orgqr},
      {"ungqr", Orgqr}, {"syevd", Syevd}, {"heevd", Syevd}, {"gesdd", Gesdd},
  };
  // These two are XLA's own, which JAX emits for any platform but the CPU and the GPU.
  if (target == "Qr") return Geqrf;
  if (target == "ProductOfElementaryHouseholderReflectors") return Orgqr;
  if (!absl::ConsumePrefix(&target, "lapack_") || !absl::ConsumeSuffix(&target, "_ffi"))
    return nullptr;
  for (const auto& [name, routine] : kRoutines) {
    // The first letter gives the type, which the operands give too.
    if (absl::ClippedSubstr(target, 1) == name) return routine;
  }
  return nullptr;
}

}  // namespace tilewright::evaluator
