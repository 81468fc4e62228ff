#ifndef TILEWRIGHT_HLO_TEXT_DOT_GRAPH_H_
#define TILEWRIGHT_HLO_TEXT_DOT_GRAPH_H_

#include <string>

#include "hlo/module.h"

namespace tilewright {

// The module in Graphviz's language, with a cluster for each computation.
std::string PrintDotGraph(const Module& module);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_DOT_GRAPH_H_
