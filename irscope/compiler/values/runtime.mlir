// Added to a program after it is lowered, to send its buffers to irscope. `${...}` is filled in
// for each run. MLIR's own print functions round to six digits and have no limit, so this writes
// raw bytes, unbuffered so that a crash loses nothing, to a file of their own.
//
// A descriptor is a ranked memref's words: allocated, aligned, offset, sizes..., strides...
// A slot is a site's words: visits, width, rank, whether it was freed, then a descriptor.

llvm.func @writev(i32, !llvm.ptr, i32) -> i64

llvm.mlir.global internal @irscope_slots() : !llvm.array<${sites} x array<${slot_words} x i64>> {
  %zero = llvm.mlir.zero : !llvm.array<${sites} x array<${slot_words} x i64>>
  llvm.return %zero : !llvm.array<${sites} x array<${slot_words} x i64>>
}

llvm.mlir.global internal @irscope_scratch() : !llvm.array<${elements} x i64> {
  %zero = llvm.mlir.zero : !llvm.array<${elements} x i64>
  llvm.return %zero : !llvm.array<${elements} x i64>
}

llvm.func @irscope_slot(%site: i64) -> !llvm.ptr {
  %slots = llvm.mlir.addressof @irscope_slots : !llvm.ptr
  %slot = llvm.getelementptr %slots[%site] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<${slot_words} x i64>
  llvm.return %slot : !llvm.ptr
}

llvm.func @irscope_get(%words: !llvm.ptr, %at: i64) -> i64 {
  %place = llvm.getelementptr %words[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %word = llvm.load %place : !llvm.ptr -> i64
  llvm.return %word : i64
}

llvm.func @irscope_send(%data: !llvm.ptr, %size: i64) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  %file = llvm.mlir.constant(${descriptor} : i32) : i32
  %vector = llvm.alloca %two x i64 : (i32) -> !llvm.ptr
  %length = llvm.getelementptr %vector[1] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %data, %vector : !llvm.ptr, !llvm.ptr
  llvm.store %size, %length : i64, !llvm.ptr
  %written = llvm.call @writev(%file, %vector, %one) : (i32, !llvm.ptr, i32) -> i64
  llvm.return
}

llvm.func @irscope_send_word(%word: i64) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %eight = llvm.mlir.constant(8 : i64) : i64
  %place = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  llvm.store %word, %place : i64, !llvm.ptr
  llvm.call @irscope_send(%place, %eight) : (!llvm.ptr, i64) -> ()
  llvm.return
}

// How many elements there are.
llvm.func @irscope_size(%rank: i64, %descriptor: !llvm.ptr) -> i64 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.br ^test(%zero, %one : i64, i64)
^test(%axis: i64, %product: i64):
  %more = llvm.icmp "slt" %axis, %rank : i64
  llvm.cond_br %more, ^body, ^done
^body:
  %size = llvm.call @irscope_get(%sizes, %axis) : (!llvm.ptr, i64) -> i64
  %grown = llvm.mul %product, %size : i64
  %next = llvm.add %axis, %one : i64
  llvm.br ^test(%next, %grown : i64, i64)
^done:
  llvm.return %product : i64
}

// Where the nth element in row-major order is.
llvm.func @irscope_element(%nth: i64, %width: i64, %rank: i64, %descriptor: !llvm.ptr) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %strides = llvm.getelementptr %sizes[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %start = llvm.call @irscope_get(%descriptor, %two) : (!llvm.ptr, i64) -> i64
  llvm.br ^test(%rank, %nth, %start : i64, i64, i64)
^test(%axes: i64, %rest: i64, %offset: i64):
  %more = llvm.icmp "sgt" %axes, %zero : i64
  llvm.cond_br %more, ^body, ^done
^body:
  %axis = llvm.sub %axes, %one : i64
  %size = llvm.call @irscope_get(%sizes, %axis) : (!llvm.ptr, i64) -> i64
  %stride = llvm.call @irscope_get(%strides, %axis) : (!llvm.ptr, i64) -> i64
  %index = llvm.srem %rest, %size : i64
  %outer = llvm.sdiv %rest, %size : i64
  %step = llvm.mul %index, %stride : i64
  %moved = llvm.add %offset, %step : i64
  llvm.br ^test(%axis, %outer, %moved : i64, i64, i64)
^done:
  %address = llvm.call @irscope_get(%descriptor, %one) : (!llvm.ptr, i64) -> i64
  %aligned = llvm.inttoptr %address : i64 to !llvm.ptr
  %bytes = llvm.mul %offset, %width : i64
  %element = llvm.getelementptr %aligned[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.return %element : !llvm.ptr
}

// A record: the site, the rank, the number of bytes of data, the sizes, the data.
llvm.func @irscope_send_buffer(%site: i64, %width: i64, %rank: i64, %descriptor: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %eight = llvm.mlir.constant(8 : i64) : i64
  %most = llvm.mlir.constant(${elements} : i64) : i64
  %scratch = llvm.mlir.addressof @irscope_scratch : !llvm.ptr
  %size = llvm.call @irscope_size(%rank, %descriptor) : (i64, !llvm.ptr) -> i64
  %count = llvm.intr.smin(%size, %most) : (i64, i64) -> i64
  llvm.br ^test(%zero : i64)
^test(%nth: i64):
  %bytes = llvm.mul %nth, %width : i64
  %more = llvm.icmp "slt" %nth, %count : i64
  llvm.cond_br %more, ^body, ^done
^body:
  %from = llvm.call @irscope_element(%nth, %width, %rank, %descriptor) : (i64, i64, i64, !llvm.ptr) -> !llvm.ptr
  %to = llvm.getelementptr %scratch[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  "llvm.intr.memcpy"(%to, %from, %width) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %next = llvm.add %nth, %one : i64
  llvm.br ^test(%next : i64)
^done:
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %sizes_bytes = llvm.mul %rank, %eight : i64
  llvm.call @irscope_send_word(%site) : (i64) -> ()
  llvm.call @irscope_send_word(%rank) : (i64) -> ()
  llvm.call @irscope_send_word(%bytes) : (i64) -> ()
  llvm.call @irscope_send(%sizes, %sizes_bytes) : (!llvm.ptr, i64) -> ()
  llvm.call @irscope_send(%scratch, %bytes) : (!llvm.ptr, i64) -> ()
  llvm.return
}

// Counts a visit, and returns how many came before it.
llvm.func @irscope_visit(%site: i64) -> i64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.call @irscope_slot(%site) : (i64) -> !llvm.ptr
  %visits = llvm.load %slot : !llvm.ptr -> i64
  %more = llvm.add %visits, %one : i64
  llvm.store %more, %slot : i64, !llvm.ptr
  llvm.return %visits : i64
}

// Sends the buffer as it is now, on a site's first few visits.
llvm.func @irscope_show(%site: i64, %width: i64, %rank: i64, %descriptor: !llvm.ptr) {
  %most = llvm.mlir.constant(${visits} : i64) : i64
  %visits = llvm.call @irscope_visit(%site) : (i64) -> i64
  %wanted = llvm.icmp "slt" %visits, %most : i64
  llvm.cond_br %wanted, ^send, ^done
^send:
  llvm.call @irscope_send_buffer(%site, %width, %rank, %descriptor) : (i64, i64, i64, !llvm.ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}

// Remembers a site's latest allocation, to send it when the program ends.
llvm.func @irscope_keep(%site: i64, %width: i64, %rank: i64, %descriptor: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %fixed_bytes = llvm.mlir.constant(24 : i64) : i64
  %axis_bytes = llvm.mlir.constant(16 : i64) : i64
  %visits = llvm.call @irscope_visit(%site) : (i64) -> i64
  %slot = llvm.call @irscope_slot(%site) : (i64) -> !llvm.ptr
  %kept_width = llvm.getelementptr %slot[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %kept_rank = llvm.getelementptr %slot[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %kept_freed = llvm.getelementptr %slot[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %kept = llvm.getelementptr %slot[4] : (!llvm.ptr) -> !llvm.ptr, i64
  %freed = llvm.load %kept_freed : !llvm.ptr -> i64
  %owed = llvm.icmp "ne" %freed, %zero : i64
  llvm.cond_br %owed, ^release, ^keep
^release:
  %previous = llvm.load %kept : !llvm.ptr -> !llvm.ptr
  llvm.call @free(%previous) : (!llvm.ptr) -> ()
  llvm.br ^keep
^keep:
  llvm.store %width, %kept_width : i64, !llvm.ptr
  llvm.store %rank, %kept_rank : i64, !llvm.ptr
  llvm.store %zero, %kept_freed : i64, !llvm.ptr
  %axes_bytes = llvm.mul %rank, %axis_bytes : i64
  %bytes = llvm.add %axes_bytes, %fixed_bytes : i64
  "llvm.intr.memcpy"(%kept, %descriptor, %bytes) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}

// Marks a new stack buffer as never written.
llvm.func @irscope_fill(%site: i64, %width: i64, %rank: i64, %descriptor: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %fill = llvm.mlir.constant(${fill} : i8) : i8
  %size = llvm.call @irscope_size(%rank, %descriptor) : (i64, !llvm.ptr) -> i64
  llvm.br ^test(%zero : i64)
^test(%nth: i64):
  %more = llvm.icmp "slt" %nth, %size : i64
  llvm.cond_br %more, ^body, ^done
^body:
  %element = llvm.call @irscope_element(%nth, %width, %rank, %descriptor) : (i64, i64, i64, !llvm.ptr) -> !llvm.ptr
  "llvm.intr.memset"(%element, %fill, %width) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %next = llvm.add %nth, %one : i64
  llvm.br ^test(%next : i64)
^done:
  llvm.return
}

llvm.func @irscope_malloc(%size: i64) -> !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  %fill = llvm.mlir.constant(${fill} : i8) : i8
  %memory = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  %failed = llvm.icmp "eq" %memory, %null : !llvm.ptr
  llvm.cond_br %failed, ^done, ^mark
^mark:
  "llvm.intr.memset"(%memory, %fill, %size) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  llvm.br ^done
^done:
  llvm.return %memory : !llvm.ptr
}

// A kept buffer is freed only when its site allocates the next one.
llvm.func @irscope_free(%memory: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %sites = llvm.mlir.constant(${sites} : i64) : i64
  llvm.br ^test(%zero : i64)
^test(%site: i64):
  %more = llvm.icmp "slt" %site, %sites : i64
  llvm.cond_br %more, ^body, ^release
^body:
  %slot = llvm.call @irscope_slot(%site) : (i64) -> !llvm.ptr
  %kept = llvm.getelementptr %slot[4] : (!llvm.ptr) -> !llvm.ptr, i64
  %allocated = llvm.load %kept : !llvm.ptr -> !llvm.ptr
  %is_kept = llvm.icmp "eq" %allocated, %memory : !llvm.ptr
  %next = llvm.add %site, %one : i64
  llvm.cond_br %is_kept, ^defer, ^test(%next : i64)
^defer:
  %freed = llvm.getelementptr %slot[3] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %one, %freed : i64, !llvm.ptr
  llvm.return
^release:
  llvm.call @free(%memory) : (!llvm.ptr) -> ()
  llvm.return
}

// The first word tells a program that crashed from one that could not be started.
llvm.func @irscope_start() {
  %started = llvm.mlir.constant(${started} : i64) : i64
  llvm.call @irscope_send_word(%started) : (i64) -> ()
  llvm.return
}

// Sends the kept buffers, then a mark, then each site's number of visits.
llvm.func @irscope_finish() {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %sites = llvm.mlir.constant(${sites} : i64) : i64
  %finished = llvm.mlir.constant(${finished} : i64) : i64
  llvm.br ^test(%zero : i64)
^test(%site: i64):
  %next = llvm.add %site, %one : i64
  %more = llvm.icmp "slt" %site, %sites : i64
  llvm.cond_br %more, ^body, ^mark
^body:
  %slot = llvm.call @irscope_slot(%site) : (i64) -> !llvm.ptr
  %width = llvm.call @irscope_get(%slot, %one) : (!llvm.ptr, i64) -> i64
  %is_kept = llvm.icmp "ne" %width, %zero : i64
  llvm.cond_br %is_kept, ^send, ^test(%next : i64)
^send:
  %rank = llvm.call @irscope_get(%slot, %two) : (!llvm.ptr, i64) -> i64
  %kept = llvm.getelementptr %slot[4] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.call @irscope_send_buffer(%site, %width, %rank, %kept) : (i64, i64, i64, !llvm.ptr) -> ()
  llvm.br ^test(%next : i64)
^mark:
  llvm.call @irscope_send_word(%finished) : (i64) -> ()
  llvm.br ^count(%zero : i64)
^count(%counted: i64):
  %counts = llvm.call @irscope_slot(%counted) : (i64) -> !llvm.ptr
  %visits = llvm.load %counts : !llvm.ptr -> i64
  llvm.call @irscope_send_word(%visits) : (i64) -> ()
  %after = llvm.add %counted, %one : i64
  %unsent = llvm.icmp "slt" %after, %sites : i64
  llvm.cond_br %unsent, ^count(%after : i64), ^done
^done:
  llvm.return
}
