#!/usr/bin/env bats
load common

@test "unit: the timing library" { "$BUILD/tests/unit/gauge"; }
@test "unit: values and text" { "$BUILD/tests/unit/values"; }
@test "unit: patterns and sampled forecasts" { "$BUILD/tests/unit/forecast"; }
@test "unit: the model equals the library on 500 configurations" { "$BUILD/tests/unit/model"; }
@test "unit: merging 100,000 ranks" { "$BUILD/tests/unit/ranks"; }
@test "unit: the keys of the JSON" { "$BUILD/tests/unit/keys"; }
