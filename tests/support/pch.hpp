// Precompiled for every test executable.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <list>
#include <thread>
