#include "unit.h"

#include <errno.h>

#include "util/child.h"
#include "util/cpuset.h"
#include "util/credential.h"
#include "util/map.h"
#include "util/number.h"
#include "util/utf8.h"

static struct cpuset list(const char *text)
{
	struct cpuset set = { 0 };

	assert_true(cpuset_parse_list(text, &set));
	return set;
}

TEST(cpu_lists)
{
	struct cpuset set;

	assert_string_equal(cpuset_format(list("63-64, 1,0,65535\n")), "0-1,63-64,65535");
	assert_int_equal(cpuset_count(list("0-47,96-143")), 96);
	assert_int_equal(cpuset_nth(list("0-47,96-143"), 48), 96);
	assert_true(cpuset_is_empty(list("\n")));
	FOREACH_WORD(bad, WORDS("3-1", "1,", ",1", "-1", "1-", "a", "1 2", "65536", "0-99999999999", "0x4"))
		assert_false(cpuset_parse_list(bad, &set));
}

TEST(cpu_masks)
{
	struct cpuset set = { 0 };

	assert_true(cpuset_parse_mask("ff,ffffffff,ffffffff,ffffffff", &set));
	assert_string_equal(cpuset_format(set), "0-103");
	assert_true(cpuset_parse_mask("00000001,00000000,80000002", &set));
	assert_string_equal(cpuset_format(set), "1,31,64");
	assert_false(cpuset_parse_mask("100000000", &set));
}

TEST(cpu_sets_of_different_widths)
{
	assert_string_equal(cpuset_format(cpuset_and(list("0-200"), list("5,60-70"))), "5,60-70");
	assert_string_equal(cpuset_format(cpuset_minus(list("0-3"), list("2-500"))), "0-1");
	assert_string_equal(cpuset_format(cpuset_or(list("1"), list("300"))), "1,300");
	assert_false(cpuset_within(list("1,300"), list("0-63")));
	assert_true(cpuset_equal(cpuset_minus(list("1,300"), list("300")), list("1")));
}

TEST(sizes)
{
	uint64_t bytes = 0;
	bool bare = true;

	FOREACH_WORD(text, WORDS("64G", "64GB", "64GiB", "64 gib", "64Gi", "65536M", "0x40G")) {
		assert_true(size_parse(text, &bytes, &bare));
		assert_int_equal(bytes, 68719476736);
		assert_false(bare);
	}
	assert_true(size_parse("1.5K", &bytes, &bare));
	assert_int_equal(bytes, 1536);
	FOREACH_WORD(bad, WORDS("", "G", "-1G", "64X", "64GG", "16E", "1.1K", "1,5G"))
		assert_false(size_parse(bad, &bytes, &bare));
	assert_string_equal(size_format(8388608), "8M");
	assert_string_equal(size_format(258109440), "252060K");
}

TEST(numbers)
{
	int order = 0;

	assert_int_equal(number_or("010", 0), 10);
	assert_int_equal(number_or("0x10", 0), 16);
	assert_int_equal(number_or("18446744073709551616", 7), 7);
	assert_true(number_compare("-2", "-1", &order));
	assert_int_equal(order, -1);
	assert_true(number_compare("18446744073709551615", "-1", &order));
	assert_int_equal(order, 1);
	assert_false(number_compare("1", "one", &order));
}

TEST(text_stays_text)
{
	assert_string_equal(utf8_printable("a\033[2J\n\xff\xc3\xa9"), "a\\x1b[2J\\x0a\\xff\xc3\xa9");
	assert_string_equal(utf8_repair("a\n\xed\xa0\x80"), "a\n\\xed\\xa0\\x80");
	assert_string_equal(utf8_shorten("\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9", 4), "\xc3\xa9...");
}

TEST(nearest_word)
{
	assert_string_equal(str_nearest("govenor", WORDS("boost", "governor")), "governor");
	assert_null(str_nearest("sometimes", WORDS("always", "madvise", "never")));
}

TEST(a_map_grows)
{
	struct map map = { 0 };

	for (unsigned i = 0; i < 1000; i++)
		assert_true(map_add(&map, number_format(i)));
	assert_false(map_add(&map, "999"));
	assert_string_equal(map_get(&map, "0"), "0");
	assert_null(map_get(&map, "1000"));
}

TEST(credentials_are_masked)
{
	static const char *const masked[][2] = {
		{ "quiet bmc.password=x iommu=pt\n", "quiet bmc.password=removed iommu=pt\n" },
		{ "a.key=\"two words\" b \"a.pw=two words\" c", "a.key=removed b \"a.pw=removed\" c" },
		{ "a.key='two words' b a.pw=it's\"a\"b,c d", "a.key=removed b a.pw=removed d" },
		{ "root=live:https://h/i?t=a netroot=iscsi:u:p=q@h", "root=removed netroot=removed" },
		{ "LINUX=\"a.token=x url=http://u:p@h a.psk=\\\"x y\\\"\"\n",
		  "LINUX=\"a.token=removed url=removed a.psk=removed\"\n" },
		{ "wanted 'bmc.password=x', found none", "wanted 'bmc.password=removed', found none" },
		{ "options iscsi chap_secret=x debug=2", "options iscsi chap_secret=removed debug=2" },
		{ "a cc: password: x end_cc b", "a cc:removed end_cc b" },
	};

	for (size_t i = 0; i < ELEMENTSOF(masked); i++) {
		assert_string_equal(credential_mask(masked[i][0]), masked[i][1]);
		assert_string_equal(credential_mask(masked[i][1]), masked[i][1]);
	}
	FOREACH_WORD(plain, WORDS("", "=", "\"", "memmap=4G@16G iommu.passthrough=1 arm-smmu.disable_bypass=0",
				  "a.key=", "pci=noaer,config_acs=1x1@0000:01:00.0"))
		assert_string_equal(credential_mask(plain), plain);
}

static void scratch_is_given_back_zeroed(void **state)
{
	const char *older = str_copy("older"), *kept;
	struct mem_scratch scratch = mem_scratch_begin();

	(void)state;
	for (size_t size = 1; size < 100000; size *= 3)
		memset(mem_alloc(size), 'x', size);
	kept = mem_scratch_keep(&scratch, str_copy("kept"));
	assert_memory_equal(mem_alloc(64), (char[64]){ 0 }, 64);
	assert_string_equal(older, "older");
	assert_string_equal(kept, "kept");
}

static void a_program_cannot_outlast_its_time(void **state)
{
	const char *output;

	(void)state;
	assert_int_equal(child_run(WORDS("/bin/sh", "-c", "echo done; exit 3"), 30000, &output), 3);
	assert_string_equal(output, "done");
	assert_int_equal(child_run(WORDS("/bin/sh", "-c", "exec >&- 2>&-; exec sleep 60"), 200, &output), -ETIMEDOUT);
	assert_int_equal(child_run(WORDS("/bin/sh", "-c", "exec yes"), 200, &output), -ETIMEDOUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpu_lists),
		cmocka_unit_test(cpu_masks),
		cmocka_unit_test(cpu_sets_of_different_widths),
		cmocka_unit_test(sizes),
		cmocka_unit_test(numbers),
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(nearest_word),
		cmocka_unit_test(a_map_grows),
		cmocka_unit_test(scratch_is_given_back_zeroed),
		cmocka_unit_test(credentials_are_masked),
		cmocka_unit_test(a_program_cannot_outlast_its_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
