// Runs a kernel's workgroups. The caller works too, and never waits for a helper to arrive: each
// thread claims chunks until none is left. A helper spins between dispatches, and leaves when idle.

func.func private @thread_count(%context: !ptr) -> i64 {
  %field = llvm.getelementptr %context[0, 7, 0] : (!ptr) -> !ptr, !context
  %count = llvm.load %field : !ptr -> i32
  %wide = arith.extsi %count : i32 to i64
  return %wide : i64
}

func.func private @worker(%context: !ptr, %number: i64) -> !ptr {
  %stride = arith.constant $worker_bytes : i64
  %place = llvm.getelementptr %context[0, 8] : (!ptr) -> !ptr, !context
  %workers = llvm.load %place : !ptr -> !buffer
  %offset = arith.muli %number, %stride : i64
  %worker = func.call @address(%workers, %offset) : (!buffer, i64) -> !ptr
  return %worker : !ptr
}

func.func private @is_set(%flag: !ptr) -> i1 {
  %zero = arith.constant 0 : i64
  %value = llvm.load %flag atomic acquire <alignment = 8> : !ptr -> i64
  %is_set = arith.cmpi sgt, %value, %zero : i64
  return %is_set : i1
}

func.func private @set(%flag: !ptr, %value: i64) {
  llvm.store %value, %flag atomic release <alignment = 8> : i64, !ptr
  return
}

func.func private @run_workgroups(%worker: !ptr, %first: i64, %stop: i64) attributes {no_inline} {
  %one = arith.constant 1 : i64
  %group = llvm.alloca %one x !workgroup {alignment = 16 : i64} : (i64) -> !ptr
  %context = llvm.load %worker : !ptr -> !ptr
  %state = llvm.load %context : !ptr -> !dispatch
  %kernel_field = llvm.getelementptr %context[0, 1] : (!ptr) -> !ptr, !context
  %kernel = llvm.load %kernel_field : !ptr -> !ptr
  %narrow_width = llvm.extractvalue %state[4] : !dispatch
  %narrow_height = llvm.extractvalue %state[5] : !dispatch
  %width = arith.extui %narrow_width : i32 to i64
  %height = arith.extui %narrow_height : i32 to i64
  %scratch = llvm.getelementptr %worker[64] : (!ptr) -> !ptr, i8
  %scratch_size = arith.constant $scratch_bytes : i32
  %empty = llvm.mlir.zero : !workgroup
  %with_scratch = llvm.insertvalue %scratch, %empty[5] : !workgroup
  %common = llvm.insertvalue %scratch_size, %with_scratch[6] : !workgroup
  scf.for %number = %first to %stop step %one : i64 {
    %line = arith.divui %number, %width : i64
    %wide_x = arith.remui %number, %width : i64
    %wide_y = arith.remui %line, %height : i64
    %wide_z = arith.divui %line, %height : i64
    %x = arith.trunci %wide_x : i64 to i32
    %y = arith.trunci %wide_y : i64 to i32
    %z = arith.trunci %wide_z : i64 to i16
    %with_x = llvm.insertvalue %x, %common[0] : !workgroup
    %with_y = llvm.insertvalue %y, %with_x[1] : !workgroup
    %with_z = llvm.insertvalue %z, %with_y[2] : !workgroup
    llvm.store %with_z, %group : !workgroup, !ptr
    // No kernel reads its first argument, the environment.
    %status = llvm.call %kernel(%context, %context, %group) : !ptr, (!ptr, !ptr, !ptr) -> i32
  }
  return
}

// Runs one chunk, if it can claim one. Until that is done, the dispatch cannot end.
func.func private @run_chunk(%worker: !ptr) -> i1 attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %context = llvm.load %worker : !ptr -> !ptr
  %unclaimed = llvm.getelementptr %context[0, 4] : (!ptr) -> !ptr, !context
  %may_have_work = func.call @is_set(%unclaimed) : (!ptr) -> i1
  cf.cond_br %may_have_work, ^claim, ^end(%may_have_work : i1)
^claim:
  %left = llvm.atomicrmw sub %unclaimed, %one acquire : !ptr, i64
  %has_work = arith.cmpi sgt, %left, %zero : i64
  cf.cond_br %has_work, ^run, ^end(%has_work : i1)
^run:
  %total_field = llvm.getelementptr %context[0, 2] : (!ptr) -> !ptr, !context
  %chunks_field = llvm.getelementptr %context[0, 3] : (!ptr) -> !ptr, !context
  %total = llvm.load %total_field : !ptr -> i64
  %chunks = llvm.load %chunks_field : !ptr -> i64
  %chunk = arith.subi %chunks, %left : i64
  %scaled_first = arith.muli %chunk, %total : i64
  %scaled_stop = arith.addi %scaled_first, %total : i64
  %first = arith.divui %scaled_first, %chunks : i64
  %stop = arith.divui %scaled_stop, %chunks : i64
  func.call @run_workgroups(%worker, %first, %stop) : (!ptr, i64, i64) -> ()
  %done = llvm.getelementptr %context[0, 5] : (!ptr) -> !ptr, !context
  %before = llvm.atomicrmw add %done, %one release : !ptr, i64
  cf.br ^end(%has_work : i1)
^end(%has_run: i1):
  return %has_run : i1
}

// What `spawn` is given. It stays for about a millisecond after the last work.
llvm.func internal @help(%worker: !ptr) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %patience = arith.constant 40000 : i64
  %context = llvm.load %worker : !ptr -> !ptr
  %is_closing_field = llvm.getelementptr %context[0, 6] : (!ptr) -> !ptr, !context
  %mode = func.call @flush_subnormals() : () -> i64
  cf.br ^work
^work:
  cf.br ^look(%patience : i64)
^look(%left: i64):
  %has_run = func.call @run_chunk(%worker) : (!ptr) -> i1
  cf.cond_br %has_run, ^work, ^idle
^idle:
  func.call @relax() : () -> ()
  %fewer = arith.subi %left, %one : i64
  %is_tired = arith.cmpi eq, %fewer, %zero : i64
  %is_closing = func.call @is_set(%is_closing_field) : (!ptr) -> i1
  %leaves = arith.ori %is_tired, %is_closing : i1
  cf.cond_br %leaves, ^leave, ^look(%fewer : i64)
^leave:
  func.call @restore_float_mode(%mode) : (i64) -> ()
  %is_spawned = llvm.getelementptr %worker[0, 1] : (!ptr) -> !ptr, !worker
  func.call @set(%is_spawned, %zero) : (!ptr, i64) -> ()
  llvm.return
}

func.func private @summon(%context: !ptr, %number: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %worker = func.call @worker(%context, %number) : (!ptr, i64) -> !ptr
  %is_spawned_field = llvm.getelementptr %worker[0, 1] : (!ptr) -> !ptr, !worker
  %is_spawned = func.call @is_set(%is_spawned_field) : (!ptr) -> i1
  cf.cond_br %is_spawned, ^done, ^spawn
^spawn:
  func.call @set(%is_spawned_field, %one) : (!ptr, i64) -> ()
  %threads_field = llvm.getelementptr %context[0, 7] : (!ptr) -> !ptr, !context
  %threads = llvm.load %threads_field : !ptr -> !threads
  %spawn = llvm.extractvalue %threads[1] : !threads
  %pool = llvm.extractvalue %threads[2] : !threads
  %task = llvm.mlir.addressof @help : !ptr
  %status = llvm.call %spawn(%pool, %task, %worker) : !ptr, (!ptr, !ptr, !ptr) -> i32
  %success = arith.constant 0 : i32
  %has_started = arith.cmpi eq, %status, %success : i32
  cf.cond_br %has_started, ^done, ^do_without
^do_without:
  func.call @set(%is_spawned_field, %zero) : (!ptr, i64) -> ()
  cf.br ^done
^done:
  return
}

func.func private @dispatch(
    %context: !ptr, %kernel: !ptr, %x: i64, %y: i64, %z: i64, %constants: !ptr, %bindings: !ptr
) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %narrow_x = arith.trunci %x : i64 to i32
  %narrow_y = arith.trunci %y : i64 to i32
  %narrow_z = arith.trunci %z : i64 to i16
  %empty = llvm.mlir.zero : !dispatch
  %with_x = llvm.insertvalue %narrow_x, %empty[4] : !dispatch
  %with_y = llvm.insertvalue %narrow_y, %with_x[5] : !dispatch
  %with_z = llvm.insertvalue %narrow_z, %with_y[6] : !dispatch
  %with_constants = llvm.insertvalue %constants, %with_z[9] : !dispatch
  %state = llvm.insertvalue %bindings, %with_constants[10] : !dispatch
  llvm.store %state, %context : !dispatch, !ptr
  %kernel_field = llvm.getelementptr %context[0, 1] : (!ptr) -> !ptr, !context
  llvm.store %kernel, %kernel_field : !ptr, !ptr

  %plane = arith.muli %x, %y : i64
  %total = arith.muli %plane, %z : i64
  %caller = func.call @worker(%context, %zero) : (!ptr, i64) -> !ptr
  %available = func.call @thread_count(%context) : (!ptr) -> i64
  %threads = arith.minsi %available, %total : i64
  %is_shared = arith.cmpi sgt, %threads, %one : i64
  cf.cond_br %is_shared, ^share, ^alone
^alone:
  func.call @run_workgroups(%caller, %zero, %total) : (!ptr, i64, i64) -> ()
  return
^share:
  %chunks_of_a_thread = arith.constant 16 : i64
  %most_chunks = arith.muli %threads, %chunks_of_a_thread : i64
  %chunks = arith.minsi %total, %most_chunks : i64
  %total_field = llvm.getelementptr %context[0, 2] : (!ptr) -> !ptr, !context
  %chunks_field = llvm.getelementptr %context[0, 3] : (!ptr) -> !ptr, !context
  %unclaimed = llvm.getelementptr %context[0, 4] : (!ptr) -> !ptr, !context
  %done_field = llvm.getelementptr %context[0, 5] : (!ptr) -> !ptr, !context
  llvm.store %total, %total_field : i64, !ptr
  llvm.store %chunks, %chunks_field : i64, !ptr
  func.call @set(%done_field, %zero) : (!ptr, i64) -> ()
  func.call @set(%unclaimed, %chunks) : (!ptr, i64) -> ()
  scf.for %number = %one to %threads step %one : i64 {
    func.call @summon(%context, %number) : (!ptr, i64) -> ()
  }
  cf.br ^work
^work:
  %has_run = func.call @run_chunk(%caller) : (!ptr) -> i1
  cf.cond_br %has_run, ^work, ^check
^check:
  %done = llvm.load %done_field atomic acquire <alignment = 8> : !ptr -> i64
  %is_over = arith.cmpi eq, %done, %chunks : i64
  cf.cond_br %is_over, ^end, ^wait
^wait:
  func.call @relax() : () -> ()
  cf.br ^check
^end:
  return
}

func.func private @start_workers(%context: !ptr, %count: i64) -> i1 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %stride = arith.constant $worker_bytes : i64
  %bytes = arith.muli %count, %stride : i64
  %place = llvm.getelementptr %context[0, 8] : (!ptr) -> !ptr, !context
  %has_memory = func.call @allocate(%context, %place, %bytes) : (!ptr, !ptr, i64) -> i1
  %started = arith.select %has_memory, %count, %zero : i64
  %narrow = arith.trunci %started : i64 to i32
  %count_field = llvm.getelementptr %context[0, 7, 0] : (!ptr) -> !ptr, !context
  llvm.store %narrow, %count_field : i32, !ptr
  %empty = llvm.mlir.zero : !worker
  %idle = llvm.insertvalue %context, %empty[0] : !worker
  scf.for %number = %zero to %started step %one : i64 {
    %worker = func.call @worker(%context, %number) : (!ptr, i64) -> !ptr
    llvm.store %idle, %worker : !worker, !ptr
  }
  return %has_memory : i1
}

func.func private @stop_workers(%context: !ptr) {
  %one = arith.constant 1 : i64
  %is_closing = llvm.getelementptr %context[0, 6] : (!ptr) -> !ptr, !context
  func.call @set(%is_closing, %one) : (!ptr, i64) -> ()
  %count = func.call @thread_count(%context) : (!ptr) -> i64
  scf.for %number = %one to %count step %one : i64 {
    %worker = func.call @worker(%context, %number) : (!ptr, i64) -> !ptr
    %is_spawned_field = llvm.getelementptr %worker[0, 1] : (!ptr) -> !ptr, !worker
    scf.while : () -> () {
      %is_spawned = func.call @is_set(%is_spawned_field) : (!ptr) -> i1
      scf.condition(%is_spawned)
    } do {
      func.call @relax() : () -> ()
      scf.yield
    }
  }
  %place = llvm.getelementptr %context[0, 8] : (!ptr) -> !ptr, !context
  func.call @clear(%context, %place) : (!ptr, !ptr) -> ()
  return
}
