#include "state/host_store.h"
#include "state/learnt.h"
#include "state/ledger_file.h"

const struct host_store state_store = {
	.recall = learnt_recall,
	.learn = learnt_learn,
	.ledger_path = LEDGER_PATH,
	.read_ledger = ledger_file_read,
	.write_ledger = ledger_file_write,
};
