"""What irscope refuses to read. Each limit is far above what real compilers were seen to write."""

MIB = 1 << 20

# Constants fold before this applies. The longest other line seen is a 2 MB GPU binary.
LINE_BYTES = 128 * MIB
# One dump, constants folded. A million lines of LLVM dialect are about 60 MB.
DUMP_BYTES = 1024 * MIB
# IREE nests scopes five deep.
SCOPE_DEPTH = 64
# One alias spelled out. IREE's longest, a device target, is 1.2 KB.
ALIAS_BYTES = 4 * MIB
# All the aliases of one dump spelled out: this much, and this many times the dump's own size.
ALIAS_ALLOWANCE = 32 * MIB
ALIAS_RATIO = 200
# Call-site locations chain one alias for each inlined frame.
ALIAS_DEPTH = 256
# A large IREE compile writes 10,300.
DUMPS = 2_000_000
# Real logs shrink 10 to 60 times under gzip; a bomb, about 1,000 times.
GZIP_RATIO = 300
# Under xz the dumps of a large IREE compile shrink 150 times, and a bomb about 6,800.
XZ_RATIO = 3000
UNPACKED_BYTES = 64 * 1024 * MIB
# The ranks or containers in one log.
STREAMS = 1024
# A file that is copied for a run in a scratch folder. A model with its weights is a few GB.
COPIED_BYTES = 64 * 1024 * MIB
# Seconds that one regex may take over a whole timeline.
SEARCH_SECONDS = 10.0
