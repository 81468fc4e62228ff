#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_GEOMETRY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_GEOMETRY_H_

#include <string>
#include <vector>

#include "backends/tensix/plan/schedule.h"

namespace tilewright::tensix {

// Every way of forming groups that suits the nest, with no blocks chosen yet.
std::vector<Plan> Geometries(const PlacedNest& placed);

// Why a plan that did not come from the search cannot run the nest, L1 aside; empty if it can.
std::string Objection(const PlacedNest& placed, const Plan& plan);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_GEOMETRY_H_
