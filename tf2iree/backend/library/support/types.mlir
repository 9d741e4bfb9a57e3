// The types of the support code. `lower_host.py` joins its files, and fills in each dollar name.

!ptr = !llvm.ptr

// A failure is static bytes: its status, and then its message. Null is success.
!failure = !llvm.ptr

// Allocated memory starts with its references, its size class, and the next spare block.
!block = !llvm.struct<(i64, i64, ptr)>

// Bytes within a block: the block or null, their address, and their number.
// A place that holds a buffer holds one reference to its block.
!buffer = !llvm.struct<(ptr, ptr, i64)>

// What IREE's kernels take: `iree_hal_executable_dispatch_state_v0_t`, and that of a workgroup.
!dispatch = !llvm.struct<(i32, i32, i16, i16, i32, i32, i16, i8, i8, ptr, ptr, ptr)>
!workgroup = !llvm.struct<(i32, i32, i16, i16, i32, ptr, i32)>

// The header's `tf2iree_threads`: their count, `spawn` and its pool.
!threads = !llvm.struct<(i32, ptr, ptr)>

// A thread's context, and whether it is spawned. Its scratch memory follows, 64 bytes on.
!worker = !llvm.struct<(ptr, i64)>

!context = !llvm.struct<(
  !dispatch,             // 0: the current dispatch
  ptr,                   // 1: its kernel
  i64,                   // 2: its workgroups
  i64,                   // 3: the chunks that they are cut into
  i64,                   // 4: the chunks that no thread has claimed
  i64,                   // 5: the chunks that are done
  i64,                   // 6: whether the context is being destroyed
  !threads,              // 7
  !buffer,               // 8: the workers
  array<64 x ptr>,       // 9: for each size class, its first spare block
  array<$cells x !buffer>  // 10: the weights, the globals, and the last call's results
)>
