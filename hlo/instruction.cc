#include "hlo/instruction.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "hlo/instruction_rare.h"
#include "hlo/module.h"
#include "hlo/opcode_table.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr size_t kMostUsersToSearch = 16;

}  // namespace

Instruction::Instruction() = default;
Instruction::~Instruction() = default;

Instruction::Rare& Instruction::rare() {
  if (rare_ == nullptr) rare_ = std::make_unique<Rare>();
  return *rare_;
}

absl::Span<Instruction* const> Instruction::control_predecessors() const {
  if (rare_ == nullptr) return {};
  return rare_->control_predecessors;
}

absl::Span<Instruction* const> Instruction::control_successors() const {
  if (rare_ == nullptr) return {};
  return rare_->control_successors;
}

const Attributes& Instruction::attributes() const {
  static const Attributes& none = *new Attributes();
  return attributes_ == nullptr ? none : *attributes_;
}

size_t Instruction::attributes_hash() const { return Hash(*InfoOf(opcode_).syntax, attributes()); }

bool Instruction::HasSideEffect() const {
  if (!parent_->parent().may_have_side_effects()) return false;
  if (HasOwnSideEffect(*this)) return true;
  for (const Computation* callee : CallPostOrder(callees_)) {
    for (const Instruction* instruction : callee->PostOrder()) {
      if (HasOwnSideEffect(*instruction)) return true;
    }
  }
  return false;
}

InstructionSpec Instruction::spec() const {
  return {opcode_, shape_, operands_, attributes(), callees_, name_};
}

const Annotations& Instruction::annotations() const {
  static const Annotations& none = *new Annotations();
  return annotations_ == nullptr ? none : *annotations_;
}

void Instruction::set_annotations(Annotations annotations) {
  annotations_ = annotations == Annotations{}
                     ? nullptr
                     : std::make_shared<const Annotations>(std::move(annotations));
}

void Instruction::InheritOrigin(const Instruction& source) {
  position_ = source.position_;
  if (annotations_ == source.annotations_) return;
  Annotations inherited = annotations();
  inherited.metadata = source.annotations().metadata;
  if (inherited == source.annotations()) {
    annotations_ = source.annotations_;
  } else {
    set_annotations(std::move(inherited));
  }
}

std::string Instruction::location() const {
  const Module& module = parent_->parent();
  std::string place = module.file_name().empty() ? module.name() : module.file_name();
  if (position_.line != 0) absl::StrAppend(&place, ":", position_.line, ":", position_.column);
  const std::string source = SourceLine(annotations().metadata, module.annotations().sources);
  if (!source.empty()) absl::StrAppend(&place, " (", source, ")");
  return place;
}

absl::Status Instruction::Error(absl::StatusCode code, absl::string_view cause,
                                absl::string_view remedy) const {
  return tilewright::Error(code, absl::StrCat(location(), ": %", name_), cause, remedy);
}

int32_t Instruction::FindUser(const Instruction& user) const {
  if (rare_ != nullptr && !rare_->user_places.empty()) {
    const auto found = rare_->user_places.find(&user);
    return found == rare_->user_places.end() ? -1 : found->second;
  }
  const auto* found = std::find(users_.begin(), users_.end(), &user);
  return found == users_.end() ? -1 : static_cast<int32_t>(found - users_.begin());
}

void Instruction::AppendUser(Instruction& user, int32_t first_use) {
  users_.push_back(&user);
  first_uses_.push_back(first_use);
  const bool indexed = rare_ != nullptr && !rare_->user_places.empty();
  if (!indexed && users_.size() <= kMostUsersToSearch) return;
  auto& places = rare().user_places;
  for (size_t place = places.size(); place < users_.size(); ++place) {
    places[users_[place]] = static_cast<int32_t>(place);
  }
}

void Instruction::EraseUser(int32_t place) {
  if (rare_ != nullptr && !rare_->user_places.empty()) {
    rare_->user_places[users_.back()] = place;
    rare_->user_places.erase(users_[place]);
  }
  users_[place] = users_.back();
  users_.pop_back();
  first_uses_[place] = first_uses_.back();
  first_uses_.pop_back();
}

void Instruction::LinkOperand(int32_t position) {
  Instruction& value = *operands_[position];
  const int32_t place = value.FindUser(*this);
  if (place < 0) {
    use_links_[position] = {};
    value.AppendUser(*this, position);
    return;
  }
  const int32_t next = std::exchange(value.first_uses_[place], position);
  use_links_[position] = {.next = next};
  use_links_[next].previous = position;
}

void Instruction::UnlinkOperand(int32_t position) {
  const auto [previous, next] = use_links_[position];
  if (next >= 0) use_links_[next].previous = previous;
  if (previous >= 0) {
    use_links_[previous].next = next;
    return;
  }
  Instruction& value = *operands_[position];
  const int32_t place = value.FindUser(*this);
  if (next >= 0) {
    value.first_uses_[place] = next;
  } else {
    value.EraseUser(place);
  }
}

}  // namespace tilewright
