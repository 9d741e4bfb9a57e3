// RUN: tf2iree opt %s --split-input-file --verify-diagnostics | filecheck %s
// RUN: not tf2iree opt %s --split-input-file 2>&1 | filecheck %s --check-prefix=PLAIN
// RUN: sed 's/return %%x : f32/return/; s/(%%x: f32) {/(%%x: f32) -> f32 {/' %s | not tf2iree opt --split-input-file --verify-diagnostics 2>&1 | filecheck %s --check-prefix=WRONG

func.func @one_too_many(%x: f32) {
  // PLAIN: error: the input is not valid MLIR
  // PLAIN-NEXT: func.return at -:12 'func.return' op has 1 operands
  // WRONG: line 12: no error matches
  // WRONG: line 12: unexpected error: 'func.return' op has 0 operands

  // expected-error @+1 {{has 1 operands}}
  return %x : f32
}

// -----

func.func @undeclared() -> i32 {
  // expected-error-re @below {{use of {{.*}} SSA value}}
  return %y : i32
}

// -----

// CHECK: func.func @valid
func.func @valid() {
  return
}
