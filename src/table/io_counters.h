// The columns of the wide tables: the counters of each kind of I/O record.
#pragma once
