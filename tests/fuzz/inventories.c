/* Joined output, through the comparison of a fleet. Every folded list of plain names has each of its hosts. */
#include "fuzz.h"
#include "inventory/inventory_format.h"
#include "inventory/read_collected.h"
#include "report/diff.h"
#include "util/hostlist.h"

static void take(void *context, const char *name, json_t *inventory)
{
	if (inventory && !inventory_unpack(inventory))
		fleet_add(context, name, "", inventory);
}

void fuzz(const char *text, size_t size)
{
	struct fleet fleet = { 0 };
	FILE *file = fmemopen((char *)text, size + 1, "r");
	struct strv names = { 0 }, unfolded = { 0 }, words = str_split(text, BLANKS);

	REQUIRE(file && collected_read(file, "input", take, &fleet) >= 0);
	fclose(file);
	splits_text(NEW(struct buf), fleet_splits(&fleet), true, false);
	json_decref(fleet.kept);

	VEC_EACH(word, words)
		if (names.n < 20 && str_only(word, LETTERS DIGITS "-"))
			VEC_PUSH(names, word);
	REQUIRE(names.n == 0 || hostlist_expand(hostlist_fold(names), &unfolded));
	VEC_EACH(name, names)
		REQUIRE(hostlist_has(hostlist_fold(names), name) && strv_contains(unfolded, name));
}
