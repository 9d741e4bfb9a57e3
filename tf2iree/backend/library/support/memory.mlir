// Buffers with reference counts. A block's size is a power of two, and a context keeps those that
// are free, so that a warm call asks the system for nothing.

func.func private @malloc(index) -> !ptr attributes {hal.import.static}
func.func private @free(!ptr) attributes {hal.import.static}

func.func private @is_null(%pointer: !ptr) -> i1 {
  %null = llvm.mlir.zero : !ptr
  %is_null = llvm.icmp "eq" %pointer, %null : !ptr
  return %is_null : i1
}

func.func private @advance(%pointer: !ptr, %bytes: i64) -> !ptr {
  %moved = llvm.getelementptr %pointer[%bytes] : (!ptr, i64) -> !ptr, i8
  return %moved : !ptr
}

func.func private @align(%size: i64, %multiple: i64) -> i64 {
  %one = arith.constant 1 : i64
  %most = arith.subi %multiple, %one : i64
  %more = arith.addi %size, %most : i64
  %over = arith.remui %more, %multiple : i64
  %aligned = arith.subi %more, %over : i64
  return %aligned : i64
}

// The size times a factor; or -1 if either is negative, or if no memory could hold that.
func.func private @scale_size(%size: i64, %factor: i64) -> i64 {
  %most = arith.constant $most_bytes : i64
  %one = arith.constant 1 : i64
  %invalid = arith.constant -1 : i64
  %divisor = arith.maxui %factor, %one : i64
  %room = arith.divui %most, %divisor : i64
  %size_fits = arith.cmpi ule, %size, %room : i64
  %factor_fits = arith.cmpi ule, %factor, %most : i64
  %fits = arith.andi %size_fits, %factor_fits : i1
  %product = arith.muli %size, %factor : i64
  %scaled = arith.select %fits, %product, %invalid : i64
  return %scaled : i64
}

func.func private @make_buffer(%block: !ptr, %data: !ptr, %size: i64) -> !buffer {
  %empty = llvm.mlir.zero : !buffer
  %owned = llvm.insertvalue %block, %empty[0] : !buffer
  %placed = llvm.insertvalue %data, %owned[1] : !buffer
  %buffer = llvm.insertvalue %size, %placed[2] : !buffer
  return %buffer : !buffer
}

func.func private @address(%buffer: !buffer, %offset: i64) -> !ptr {
  %data = llvm.extractvalue %buffer[1] : !buffer
  %address = func.call @advance(%data, %offset) : (!ptr, i64) -> !ptr
  return %address : !ptr
}

func.func private @size_of(%buffer: !buffer) -> i64 {
  %size = llvm.extractvalue %buffer[2] : !buffer
  return %size : i64
}

func.func private @part_of(%buffer: !buffer, %offset: i64, %size: i64) -> !buffer {
  %block = llvm.extractvalue %buffer[0] : !buffer
  %data = func.call @address(%buffer, %offset) : (!buffer, i64) -> !ptr
  %part = func.call @make_buffer(%block, %data, %size) : (!ptr, !ptr, i64) -> !buffer
  return %part : !buffer
}

func.func private @place_in(%places: !ptr, %number: i64) -> !ptr {
  %place = llvm.getelementptr %places[%number] : (!ptr, i64) -> !ptr, !buffer
  return %place : !ptr
}

// A place that holds no buffer may hold a number.
func.func private @number_in(%place: !ptr) -> !ptr {
  %number = llvm.getelementptr %place[0, 2] : (!ptr) -> !ptr, !buffer
  return %number : !ptr
}

func.func private @cell(%context: !ptr, %number: i64) -> !ptr {
  %cell = llvm.getelementptr %context[0, 10, %number] : (!ptr, i64) -> !ptr, !context
  return %cell : !ptr
}

// Fills an empty place. Its data starts on a multiple of 64 bytes.
func.func private @allocate(%context: !ptr, %place: !ptr, %size: i64) -> i1 attributes {no_inline} {
  %one = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %overhead = arith.constant 128 : i64
  %most = arith.constant $most_bytes : i64
  %fits = arith.cmpi ule, %size, %most : i64
  cf.cond_br %fits, ^look, ^fail
^look:
  %some = arith.maxui %size, %c64 : i64
  %last = arith.subi %some, %one : i64
  %zeros = math.ctlz %last : i64
  %class = arith.subi %c64, %zeros : i64
  %first_spare = llvm.getelementptr %context[0, 9, %class] : (!ptr, i64) -> !ptr, !context
  %spare = llvm.load %first_spare : !ptr -> !ptr
  %has_none = func.call @is_null(%spare) : (!ptr) -> i1
  cf.cond_br %has_none, ^ask, ^reuse
^reuse:
  %link = llvm.getelementptr %spare[0, 2] : (!ptr) -> !ptr, !block
  %next = llvm.load %link : !ptr -> !ptr
  llvm.store %next, %first_spare : !ptr, !ptr
  cf.br ^hand_out(%spare : !ptr)
^ask:
  %capacity = arith.shli %one, %class : i64
  %total = arith.addi %capacity, %overhead : i64
  %bytes = arith.index_cast %total : i64 to index
  %new = func.call @malloc(%bytes) : (index) -> !ptr
  %is_refused = func.call @is_null(%new) : (!ptr) -> i1
  cf.cond_br %is_refused, ^fail, ^hand_out(%new : !ptr)
^hand_out(%block: !ptr):
  llvm.store %one, %block : i64, !ptr
  %own_class = llvm.getelementptr %block[0, 1] : (!ptr) -> !ptr, !block
  llvm.store %class, %own_class : i64, !ptr
  %after = llvm.getelementptr %block[1] : (!ptr) -> !ptr, !block
  %unaligned = llvm.ptrtoint %after : !ptr to i64
  %aligned = func.call @align(%unaligned, %c64) : (i64, i64) -> i64
  %padding = arith.subi %aligned, %unaligned : i64
  %data = func.call @advance(%after, %padding) : (!ptr, i64) -> !ptr
  %buffer = func.call @make_buffer(%block, %data, %size) : (!ptr, !ptr, i64) -> !buffer
  llvm.store %buffer, %place : !buffer, !ptr
  %true = arith.constant true
  return %true : i1
^fail:
  %false = arith.constant false
  return %false : i1
}

// Counts are atomic, since contexts share their constants.
func.func private @retain(%buffer: !buffer) attributes {no_inline} {
  %one = arith.constant 1 : i64
  %block = llvm.extractvalue %buffer[0] : !buffer
  %is_borrowed = func.call @is_null(%block) : (!ptr) -> i1
  cf.cond_br %is_borrowed, ^done, ^count
^count:
  %before = llvm.atomicrmw add %block, %one monotonic : !ptr, i64
  cf.br ^done
^done:
  return
}

// Empties a place.
func.func private @clear(%context: !ptr, %place: !ptr) attributes {no_inline} {
  %one = arith.constant 1 : i64
  %block = llvm.load %place : !ptr -> !ptr
  %is_borrowed = func.call @is_null(%block) : (!ptr) -> i1
  cf.cond_br %is_borrowed, ^done, ^count
^count:
  %null = llvm.mlir.zero : !ptr
  llvm.store %null, %place : !ptr, !ptr
  %before = llvm.atomicrmw sub %block, %one acq_rel : !ptr, i64
  %was_last = arith.cmpi eq, %before, %one : i64
  cf.cond_br %was_last, ^keep, ^done
^keep:
  %own_class = llvm.getelementptr %block[0, 1] : (!ptr) -> !ptr, !block
  %class = llvm.load %own_class : !ptr -> i64
  %first_spare = llvm.getelementptr %context[0, 9, %class] : (!ptr, i64) -> !ptr, !context
  %next = llvm.load %first_spare : !ptr -> !ptr
  %link = llvm.getelementptr %block[0, 2] : (!ptr) -> !ptr, !block
  llvm.store %next, %link : !ptr, !ptr
  llvm.store %block, %first_spare : !ptr, !ptr
  cf.br ^done
^done:
  return
}

func.func private @clear_all(%context: !ptr, %places: !ptr, %count: i64) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  scf.for %number = %zero to %count step %one : i64 {
    %place = func.call @place_in(%places, %number) : (!ptr, i64) -> !ptr
    func.call @clear(%context, %place) : (!ptr, !ptr) -> ()
  }
  return
}

// Makes places out of new memory.
func.func private @make_places(%places: !ptr, %count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %empty = llvm.mlir.zero : !buffer
  scf.for %number = %zero to %count step %one : i64 {
    %place = func.call @place_in(%places, %number) : (!ptr, i64) -> !ptr
    llvm.store %empty, %place : !buffer, !ptr
  }
  return
}

// Replaces what a place holds.
func.func private @put(%context: !ptr, %place: !ptr, %buffer: !buffer) attributes {no_inline} {
  func.call @retain(%buffer) : (!buffer) -> ()
  func.call @clear(%context, %place) : (!ptr, !ptr) -> ()
  llvm.store %buffer, %place : !buffer, !ptr
  return
}

func.func private @free_spare_blocks(%context: !ptr) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %classes = arith.constant 64 : i64
  %null = llvm.mlir.zero : !ptr
  scf.for %class = %zero to %classes step %one : i64 {
    %first_spare = llvm.getelementptr %context[0, 9, %class] : (!ptr, i64) -> !ptr, !context
    %first = llvm.load %first_spare : !ptr -> !ptr
    llvm.store %null, %first_spare : !ptr, !ptr
    %end = scf.while (%block = %first) : (!ptr) -> !ptr {
      %has_more = llvm.icmp "ne" %block, %null : !ptr
      scf.condition(%has_more) %block : !ptr
    } do {
    ^bb0(%block: !ptr):
      %link = llvm.getelementptr %block[0, 2] : (!ptr) -> !ptr, !block
      %next = llvm.load %link : !ptr -> !ptr
      func.call @free(%block) : (!ptr) -> ()
      scf.yield %next : !ptr
    }
  }
  return
}

// IREE links a `memcpy` and a `memset` of its own into the object, which go byte by byte.
func.func private @copy(%target: !ptr, %source: !ptr, %bytes: i64) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %line = arith.constant 64 : i64
  %rest = arith.remui %bytes, %line : i64
  %whole = arith.subi %bytes, %rest : i64
  scf.for %offset = %zero to %whole step %line : i64 {
    %from = func.call @advance(%source, %offset) : (!ptr, i64) -> !ptr
    %to = func.call @advance(%target, %offset) : (!ptr, i64) -> !ptr
    %words = llvm.load %from <alignment = 1> : !ptr -> vector<8xi64>
    llvm.store %words, %to <alignment = 1> : vector<8xi64>, !ptr
  }
  scf.for %offset = %whole to %bytes step %one : i64 {
    %from = func.call @advance(%source, %offset) : (!ptr, i64) -> !ptr
    %to = func.call @advance(%target, %offset) : (!ptr, i64) -> !ptr
    %byte = llvm.load %from : !ptr -> i8
    llvm.store %byte, %to : i8, !ptr
  }
  return
}

func.func private @fill(%target: !ptr, %bytes: i64, %pattern: i64) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %eight = arith.constant 8 : i64
  %line = arith.constant 64 : i64
  %rest = arith.remui %bytes, %line : i64
  %whole = arith.subi %bytes, %rest : i64
  %words = vector.broadcast %pattern : i64 to vector<8xi64>
  scf.for %offset = %zero to %whole step %line : i64 {
    %to = func.call @advance(%target, %offset) : (!ptr, i64) -> !ptr
    llvm.store %words, %to <alignment = 1> : vector<8xi64>, !ptr
  }
  scf.for %offset = %whole to %bytes step %one : i64 {
    %to = func.call @advance(%target, %offset) : (!ptr, i64) -> !ptr
    %position = arith.remui %offset, %eight : i64
    %shift = arith.muli %position, %eight : i64
    %bits = arith.shrui %pattern, %shift : i64
    %byte = arith.trunci %bits : i64 to i8
    llvm.store %byte, %to : i8, !ptr
  }
  return
}
