#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_WIDE_ARITHMETIC_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_WIDE_ARITHMETIC_H_

#include "backends/tensix/nest/from_hlo/arithmetic.h"

// 64-bit integers as pairs of words. Division and powers are too long for one formula, and
// legalization turns them into loops.

namespace tilewright::tensix {

Words WideUnary(Graph& graph, Opcode opcode, bool is_signed, Words x);
Words WideBinary(Graph& graph, Opcode opcode, bool is_signed, Words a, Words b);
NodeId WideLess(Graph& graph, bool is_signed, Words a, Words b);
NodeId WideEqual(Graph& graph, Words a, Words b);
NodeId WideToFloat(Graph& graph, bool is_signed, Words x);
Words FloatToWide(Graph& graph, bool is_signed, NodeId x);

NodeId PopulationCount(Graph& graph, NodeId word);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_FROM_HLO_WIDE_ARITHMETIC_H_
