#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_GEOMETRY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_GEOMETRY_H_

#include <string>
#include <vector>

#include "backends/tensix/plan/schedule.h"

namespace tilewright::tensix {

// Every way of forming groups that suits the nest, with no blocks chosen yet.
std::vector<Plan> Geometries(const PlacedNest& placed);

// The ways of forming groups with which each core works on the shard that it holds of some tensor.
// The blocks of the loops that are cut are set, and the others are 0.
std::vector<Plan> GeometriesAtHome(const PlacedNest& placed);

// One core and single tiles. It asks the least of everything.
Plan SmallestPlan(const PlacedNest& placed, Holding holding);

// Why a plan that did not come from the search cannot run the nest, L1 aside; empty if it can.
std::string Objection(const PlacedNest& placed, const Plan& plan);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_GEOMETRY_H_
