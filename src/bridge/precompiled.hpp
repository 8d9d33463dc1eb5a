// Compiled once for the bridge.
#include "base/precompiled.hpp"

#include <boost/json/value.hpp>
#include <mutex>
