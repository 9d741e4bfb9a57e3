// Making and destroying contexts. A function whose name starts with `public.` is exported.

llvm.mlir.global internal constant @out_of_memory("\02out of memory\00")
llvm.mlir.global internal constant @missing_pointer("\01a pointer is null\00")
llvm.mlir.global internal constant @wrong_weights("\01the weights are cut short, or are not those of this library\00")

// The pass gives this its body. It runs the model's initializers.
func.func private @initialize(!ptr) -> !failure

func.func private @report(%failure: !failure, %message: !ptr) -> i32 attributes {no_inline} {
  %success = arith.constant 0 : i32
  %is_fine = func.call @is_null(%failure) : (!ptr) -> i1
  cf.cond_br %is_fine, ^end(%success : i32), ^failed
^failed:
  %byte = llvm.load %failure : !ptr -> i8
  %status = arith.extui %byte : i8 to i32
  %is_unwanted = func.call @is_null(%message) : (!ptr) -> i1
  cf.cond_br %is_unwanted, ^end(%status : i32), ^explain
^explain:
  %text = llvm.getelementptr %failure[1] : (!ptr) -> !ptr, i8
  llvm.store %text, %message : !ptr, !ptr
  cf.br ^end(%status : i32)
^end(%result: i32):
  return %result : i32
}

// Gives a context with empty cells, or null.
func.func private @new_context(%threads: !ptr) -> !ptr attributes {no_inline} {
  %null = llvm.mlir.zero : !ptr
  %one = arith.constant 1 : i64
  %end = llvm.getelementptr %null[1] : (!ptr) -> !ptr, !context
  %size = llvm.ptrtoint %end : !ptr to i64
  %bytes = arith.index_cast %size : i64 to index
  %context = func.call @malloc(%bytes) : (index) -> !ptr
  %is_refused = func.call @is_null(%context) : (!ptr) -> i1
  cf.cond_br %is_refused, ^end(%null : !ptr), ^empty
^empty:
  %nothing = arith.constant 0 : i64
  func.call @fill(%context, %size, %nothing) : (!ptr, i64, i64) -> ()
  %has_no_threads = func.call @is_null(%threads) : (!ptr) -> i1
  cf.cond_br %has_no_threads, ^start(%one : i64), ^take_threads
^take_threads:
  %given = llvm.load %threads : !ptr -> !threads
  %field = llvm.getelementptr %context[0, 7] : (!ptr) -> !ptr, !context
  llvm.store %given, %field : !threads, !ptr
  %spawn = llvm.extractvalue %given[1] : !threads
  %cannot_spawn = func.call @is_null(%spawn) : (!ptr) -> i1
  %wanted = func.call @thread_count(%context) : (!ptr) -> i64
  %some = arith.maxsi %wanted, %one : i64
  cf.cond_br %cannot_spawn, ^start(%one : i64), ^start(%some : i64)
^start(%count: i64):
  %has_memory = func.call @start_workers(%context, %count) : (!ptr, i64) -> i1
  cf.cond_br %has_memory, ^end(%context : !ptr), ^give_up
^give_up:
  func.call @free(%context) : (!ptr) -> ()
  cf.br ^end(%null : !ptr)
^end(%result: !ptr):
  return %result : !ptr
}

// Hands a new context to the caller, or destroys it.
func.func private @hand_over(%context: !ptr, %failure: !failure, %result: !ptr, %message: !ptr) -> i32 {
  %is_fine = func.call @is_null(%failure) : (!ptr) -> i1
  scf.if %is_fine {
    func.call @free_spare_blocks(%context) : (!ptr) -> ()
    llvm.store %context, %result : !ptr, !ptr
  } else {
    func.call @public.destroy(%context) : (!ptr) -> ()
  }
  %status = func.call @report(%failure, %message) : (!failure, !ptr) -> i32
  return %status : i32
}

func.func private @are_own_weights(%weights: !ptr, %size: i64) -> i1 {
  %own_size = arith.constant $weights_bytes : i64
  %own_fingerprint = arith.constant $fingerprint : i64
  %false = arith.constant false
  %has_size = arith.cmpi eq, %size, %own_size : i64
  %is_missing = func.call @is_null(%weights) : (!ptr) -> i1
  %can_read = arith.select %is_missing, %false, %has_size : i1
  cf.cond_br %can_read, ^read, ^end(%false : i1)
^read:
  %field = llvm.getelementptr %weights[8] : (!ptr) -> !ptr, i8
  %fingerprint = llvm.load %field <alignment = 1> : !ptr -> i64
  %matches = arith.cmpi eq, %fingerprint, %own_fingerprint : i64
  cf.br ^end(%matches : i1)
^end(%result: i1):
  return %result : i1
}

// Weights that are aligned are read in place, and others copied.
func.func private @take_weights(%context: !ptr, %weights: !ptr, %size: i64) -> i1 {
  %zero = arith.constant 0 : i64
  %alignment = arith.constant 64 : i64
  %true = arith.constant true
  %cell = func.call @cell(%context, %zero) : (!ptr, i64) -> !ptr
  %address = llvm.ptrtoint %weights : !ptr to i64
  %offset = arith.remui %address, %alignment : i64
  %is_aligned = arith.cmpi eq, %offset, %zero : i64
  cf.cond_br %is_aligned, ^borrow, ^allocate
^borrow:
  %null = llvm.mlir.zero : !ptr
  %borrowed = func.call @make_buffer(%null, %weights, %size) : (!ptr, !ptr, i64) -> !buffer
  llvm.store %borrowed, %cell : !buffer, !ptr
  return %true : i1
^allocate:
  %has_memory = func.call @allocate(%context, %cell, %size) : (!ptr, !ptr, i64) -> i1
  scf.if %has_memory {
    %own = llvm.load %cell : !ptr -> !buffer
    %data = llvm.extractvalue %own[1] : !buffer
    func.call @copy(%data, %weights, %size) : (!ptr, !ptr, i64) -> ()
  }
  return %has_memory : i1
}

func.func private @public.create(
    %weights: !ptr, %bytes: index, %threads: !ptr, %result: !ptr, %message: !ptr
) -> i32 {
  %null = llvm.mlir.zero : !ptr
  %missing_pointer = llvm.mlir.addressof @missing_pointer : !failure
  %wrong_weights = llvm.mlir.addressof @wrong_weights : !failure
  %out_of_memory = llvm.mlir.addressof @out_of_memory : !failure
  %has_no_result = func.call @is_null(%result) : (!ptr) -> i1
  cf.cond_br %has_no_result, ^end(%null, %missing_pointer : !ptr, !failure), ^check
^check:
  llvm.store %null, %result : !ptr, !ptr
  %size = arith.index_castui %bytes : index to i64
  %are_own = func.call @are_own_weights(%weights, %size) : (!ptr, i64) -> i1
  cf.cond_br %are_own, ^make, ^end(%null, %wrong_weights : !ptr, !failure)
^make:
  %new = func.call @new_context(%threads) : (!ptr) -> !ptr
  %is_refused = func.call @is_null(%new) : (!ptr) -> i1
  cf.cond_br %is_refused, ^end(%null, %out_of_memory : !ptr, !failure), ^take
^take:
  %has_memory = func.call @take_weights(%new, %weights, %size) : (!ptr, !ptr, i64) -> i1
  cf.cond_br %has_memory, ^start, ^end(%new, %out_of_memory : !ptr, !failure)
^start:
  %outcome = func.call @initialize(%new) : (!ptr) -> !failure
  cf.br ^end(%new, %outcome : !ptr, !failure)
^end(%context: !ptr, %failure: !failure):
  %status = func.call @hand_over(%context, %failure, %result, %message) : (!ptr, !failure, !ptr, !ptr) -> i32
  return %status : i32
}

func.func private @share_cells(%context: !ptr, %original: !ptr, %count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  scf.for %number = %zero to %count step %one : i64 {
    %source = func.call @cell(%original, %number) : (!ptr, i64) -> !ptr
    %target = func.call @cell(%context, %number) : (!ptr, i64) -> !ptr
    %buffer = llvm.load %source : !ptr -> !buffer
    func.call @put(%context, %target, %buffer) : (!ptr, !ptr, !buffer) -> ()
  }
  return
}

// The initializers give the variables their first values. Their constants make way for the
// original's, which never change, so that it may be in a call meanwhile.
func.func private @public.clone(%original: !ptr, %result: !ptr, %message: !ptr) -> i32 {
  %null = llvm.mlir.zero : !ptr
  %missing_pointer = llvm.mlir.addressof @missing_pointer : !failure
  %out_of_memory = llvm.mlir.addressof @out_of_memory : !failure
  %has_no_original = func.call @is_null(%original) : (!ptr) -> i1
  %has_no_result = func.call @is_null(%result) : (!ptr) -> i1
  %is_missing = arith.ori %has_no_original, %has_no_result : i1
  cf.cond_br %is_missing, ^end(%null, %missing_pointer : !ptr, !failure), ^make
^make:
  llvm.store %null, %result : !ptr, !ptr
  %threads = llvm.getelementptr %original[0, 7] : (!ptr) -> !ptr, !context
  %new = func.call @new_context(%threads) : (!ptr) -> !ptr
  %is_refused = func.call @is_null(%new) : (!ptr) -> i1
  cf.cond_br %is_refused, ^end(%null, %out_of_memory : !ptr, !failure), ^start
^start:
  %only_weights = arith.constant 1 : i64
  %all_constants = arith.constant $constant_cells : i64
  func.call @share_cells(%new, %original, %only_weights) : (!ptr, !ptr, i64) -> ()
  %outcome = func.call @initialize(%new) : (!ptr) -> !failure
  func.call @share_cells(%new, %original, %all_constants) : (!ptr, !ptr, i64) -> ()
  cf.br ^end(%new, %outcome : !ptr, !failure)
^end(%context: !ptr, %failure: !failure):
  %status = func.call @hand_over(%context, %failure, %result, %message) : (!ptr, !failure, !ptr, !ptr) -> i32
  return %status : i32
}

func.func private @public.destroy(%context: !ptr) attributes {no_inline} {
  %is_missing = func.call @is_null(%context) : (!ptr) -> i1
  cf.cond_br %is_missing, ^done, ^destroy
^destroy:
  %zero = arith.constant 0 : i64
  %count = arith.constant $cells : i64
  func.call @stop_workers(%context) : (!ptr) -> ()
  %cells = func.call @cell(%context, %zero) : (!ptr, i64) -> !ptr
  func.call @clear_all(%context, %cells, %count) : (!ptr, !ptr, i64) -> ()
  func.call @free_spare_blocks(%context) : (!ptr) -> ()
  func.call @free(%context) : (!ptr) -> ()
  cf.br ^done
^done:
  return
}
