"""A value in a command arrives as it was, or the template does not load."""

import random
import shutil
import subprocess

import pytest
from hypothesis import settings

from fastcoerce import Params, TemplateError, resolve

SHELLS = [shell for shell in ("sh", "bash") if shutil.which(shell)]
pytestmark = pytest.mark.skipif(not SHELLS, reason="it needs a POSIX shell")

# fmt: off
PIECES = [*" \t\n'\"\\$`;&|<>(){}[]*?~#!=,-a1\xe9", "$(echo ran)", "`echo ran`", "\\\n", "EOF", "done", "..", "$x"]
SHOW = "printf '%s\\0' "
WORDS = [
    "@", "x@y", "'@'", '"@"', "'a b@'", '"$x@ "', "$x@", "{a@}", "~@.", "[@]", '"\\"@\\\\"', "\\'@", "a#@", "$${x}@",
    '"$(printf %s @.)"', '"$(printf %s "@".)"', "\"$( (printf %s '@.') )\"", "$((1))@", "`echo a`@",
]
BEFORE = [
    "", "x=1; ", "# it's\n", ": '#' \"'\" \\\"; ", ": <<EOF\nit's\nEOF\n", ": <<-'E'\n\t\"$(\n\tE\n", ": $(echo ')'); ",
    "case a in a) :;; esac; ", ": $$ $# ; ", "if :; then :; fi\n", ": \\\n;",
]
NOISE = [
    *" \n'\"\\$`;()#", "$(", "$((", "))", "$${", "}", "<<E\n", "\nE\n", "$'", "case a in a)", ";; esac", "[[ ", " ]]", "a",
    SHOW, SHOW, "@", "@", "@",
]
ATTACKS = ["$(>ran)", "`>ran`", "';>ran;'", '";>ran;"', "\n>ran\n", "\nE\n>ran\n", "a[$(>ran)]", ");>ran;(", "\\';>ran;#", "}$(>ran)"]
# fmt: on


def output(shell, line, folder):
    return subprocess.run(
        [shell, "-c", line], capture_output=True, cwd=folder, stdin=subprocess.DEVNULL
    ).stdout.decode()


def command(template, declared="shell", **context):
    return Params({"run": template}, {"run": declared}).resolve(context)["run"]


def test_a_command_does_for_any_value_what_it_does_for_a_plain_one(tmp_path):
    rng = random.Random(1)
    for _ in range(settings().max_examples):
        template = (rng.choice(BEFORE) + SHOW + " ".join(rng.choices(WORDS, k=3))).replace("@", "${v}")
        value = "".join(rng.choices(PIECES, k=rng.randrange(7)))
        for shell in SHELLS:
            plain, filled = (output(shell, command(template, v=given), tmp_path) for given in ("Q Q", value))
            assert plain.count("Q Q") == 3, (shell, template)
            assert filled == plain.replace("Q Q", value), (shell, template, value)


def test_random_commands_run_no_value(tmp_path):
    rng, loaded = random.Random(2), 0
    for _ in range(5 * settings().max_examples):
        template = SHOW + "".join(rng.choices(NOISE, k=rng.randint(2, 9)))
        try:
            filled = command(template.replace("@", "${v}"), v="".join(rng.choices(ATTACKS, k=3)))
        except TemplateError:
            continue
        loaded += ">ran" in filled
        for shell in SHELLS * (">ran" in filled):
            output(shell, filled, tmp_path)
            assert not (tmp_path / "ran").exists(), (shell, filled)
    assert loaded > 30


@pytest.mark.parametrize(
    ("template", "place"),
    [
        ("cat <<EOF\n@\nEOF", "here-document"),
        ("cat <<'EOF'\n@\nEOF", "here-document"),
        ("cat <<@", "here-document"),
        ("echo `echo @`", "backticks"),
        ('echo "`echo @`"', "backticks"),
        ("ls # @", "comment"),
        ("echo $((1 + @))", "arithmetic"),
        ("((@))", "arithmetic"),
        ("echo $[@]", "arithmetic"),
        ("a[@]=1", "arithmetic"),
        ("[[ @ -eq 1 ]]", "arithmetic"),
        ("[[ 1 -lt @ ]]", "arithmetic"),
        ("echo $${x:-$${y:-$${z}}@}", "cannot be quoted"),
        ("echo $'@'", "$'...'"),
        ("echo $'\\'' @", "disagree"),
        ("echo \\@", "backslash"),
        ('echo "$\\\n@"', "after a $"),
        ("echo >&@", ">&"),
        ('echo "$(case a in a) echo @;; esac)"', "disagree"),
        ("Don't run @", "never closed"),
        ('{"cmd": "ls @"}', "JSON or a command"),
    ],
)
def test_a_place_without_safe_quoting(template, place):
    written = template.replace("@", "${v | shell}")
    with pytest.raises(TemplateError, match="cannot be quoted safely") as caught:
        Params({"run": written})
    assert place in str(caught.value)
    assert resolve(written, {"v": "a"}, extended=True).issues == {"${v | shell}"}


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("ls -l ${v}", "a/b.txt", "ls -l a/b.txt"),
        ('echo "Title: ${v}"', "a $b", 'echo "Title: a \\$b"'),
        ("${v} -l", "a=b", "'a=b' -l"),
        ("${v} -l", "if", "'if' -l"),
        ("echo ${v}>f", 2, "echo '2'>f"),
        ("echo {${v}}", "a,b", "echo {'a,b'}"),
        ("[[ -f ${v} ]]", "-n", "[[ -f '-n' ]]"),
        ("rm -- ${v | words}", '["a b", 3.10, ""]', "rm -- 'a b' 3.10 ''"),
        ("rm -- ${v | words}", [], "rm -- "),
        ('echo "${v | words}"', ["a", "$b"], 'echo "a \\$b"'),
    ],
)
def test_what_is_written(template, value, expected):
    assert command(template, v=value) == expected


def test_a_second_shell(tmp_path):
    assert (
        output(SHELLS[0], command("sh -c 'printf %s '${v | shell | shell}", v="'$(x) y"), tmp_path)
        == "'$(x) y"
    )


@pytest.mark.parametrize("template", ["X=@ ls", "ls >@", "ls --x=@", "ls @#", "ls |@| cat"])
def test_several_words_do_not_stand_where_one_must(template):
    with pytest.raises(TemplateError, match="one word"):
        Params({"run": template.replace("@", "${v | words}")})


def test_a_command_inside_json_is_quoted_for_its_own_string():
    assert command('{"a": "echo \\"${v | shell}\\" ${v | shell}"}', "dict", v="$x") == {
        "a": "echo \"\\$x\" '$x'"
    }


def test_commands_do_not_come_from_a_value():
    assert command(["ls ${v}"], "list[shell]", v="a b") == ["ls 'a b'"]
    with pytest.raises(TemplateError, match="cannot come from a value"):
        command("${v}", "list[shell]")
    with pytest.raises(TemplateError, match="expected a str"):
        command(["ls", "${v}"], v="a")
