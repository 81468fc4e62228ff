#include "hlo/attributes.h"

#include "hlo/annotations.h"

namespace tilewright {

bool DomainConfig::operator==(const DomainConfig& other) const {
  return entry == other.entry && exit == other.exit;
}

Attributes::Attributes() = default;
Attributes::Attributes(const Attributes& other) = default;
Attributes::Attributes(Attributes&& other) noexcept = default;
Attributes& Attributes::operator=(const Attributes& other) = default;
Attributes& Attributes::operator=(Attributes&& other) noexcept = default;
Attributes::~Attributes() = default;

bool Attributes::operator==(const Attributes& other) const {
  // Values that were left out are not known to be equal.
  const auto* constant = std::get_if<ConstantValue>(this);
  if (constant != nullptr && constant->elided) return this == &other;
  return static_cast<const variant&>(*this) == static_cast<const variant&>(other);
}

}  // namespace tilewright
