// Compiled once and put before every test file, to save time. Files still include what they use.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>
