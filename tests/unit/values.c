#include "unit.h"

#include "host/fs/fs.h"
#include "host/pci/pci.h"
#include "host/system/limits.h"
#include "host/system/pam.h"
#include "profile/constraint.h"
#include "util/number.h"

static const char *solve(const struct constraint *a, const struct constraint *b, const char *current)
{
	const struct constraint *both[] = { a, b };

	return strv_join(constraints_solve((struct constraints){ both, 2, 2 }, current), "|");
}

TEST(values_compare_by_token)
{
	assert_true(values_equal("4096\t0x10", "4096  16"));
	assert_false(values_equal("4096", "4096 16"));
	assert_false(values_equal("off", "0"));
}

TEST(constraints_merge)
{
	struct constraint floor = { .min = "10" }, ceiling = { .max = "20" }, low = { .max = "5" };
	struct constraint choices = { .one_of = strv_from(WORDS("5", "15", "25")) };

	assert_string_equal(solve(&floor, &ceiling, "3"), "10");
	assert_string_equal(solve(&floor, &ceiling, "99"), "20");
	assert_string_equal(solve(&floor, &choices, "3"), "15|25");
	assert_string_equal(solve(&floor, &low, NULL), "");
}

TEST(a_floor_raises_only_the_tokens_below_it)
{
	struct constraint floor = { .min = "4096 87380 268435456" };

	assert_string_equal(solve(&floor, &floor, "4096 131072 6291456"), "4096 131072 268435456");
	assert_false(constraint_holds(&floor, "a b c"));
	assert_false(constraint_holds(&floor, "999999999"));
}

TEST(selected_choice)
{
	assert_string_equal(fs_selected("always [defer+madvise] never"), "defer+madvise");
	assert_string_equal(fs_selected("always"), "always");
	assert_string_equal(fs_selected("cpu[0]"), "cpu[0]");
}

TEST(pci_addresses)
{
	struct pci_address address;

	assert_true(pci_address_parse("00010000:E1:1f.7", &address));
	assert_string_equal(pci_address_format(address), "10000:e1:1f.7");
	FOREACH_WORD(bad, WORDS("17:00", "17:20.0", "17:00.8", "0:0:17:00.0", "0000::17:00.0", "0x17:00.0", "17:00:.0",
				"17: 0.0", "117:00.0", "17:00.0.", ""))
		assert_false(pci_address_parse(bad, &address));
}

static struct conf_lines lines_of(const char *text)
{
	struct conf_lines lines = { 0 };

	conf_parse(text, "file", &lines);
	return lines;
}

TEST(pam_counts_kib_and_clamps_soft_to_hard)
{
	struct pam_limits pam =
		pam_limits_parse(limit_type_find("memlock"),
				 "* soft memlock unlimited\n* hard memlock 64G # not GiB\nroot - nofile 9\n");

	assert_int_equal(pam.everyone.limit.soft, 65536);
	assert_int_equal(pam.everyone.soft_line->number, 2);
	assert_null(pam.root.hard_line);
}

TEST(systemd_ignores_what_it_cannot_parse)
{
	struct limit_setting setting = { 0 };

	limits_from_systemd_lines(limit_type_find("memlock"),
				  lines_of("[Service]\nL=\\\n# a "
					   "comment\n1M:infinity\nL=unlimited\nL=2g\nL=2GiB\nL=2M:1M\n[Unit]\nL=3M\n"),
				  "Service", "L", &setting);
	assert_int_equal(setting.limit.soft, 1048576);
	assert_true(setting.limit.hard == UNLIMITED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_compare_by_token),
		cmocka_unit_test(constraints_merge),
		cmocka_unit_test(a_floor_raises_only_the_tokens_below_it),
		cmocka_unit_test(selected_choice),
		cmocka_unit_test(pci_addresses),
		cmocka_unit_test(pam_counts_kib_and_clamps_soft_to_hard),
		cmocka_unit_test(systemd_ignores_what_it_cannot_parse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
