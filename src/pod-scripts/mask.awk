# Copies its input with each secret as ***. The variable paddock_masks has a line for each secret: the name of a
# variable, or the path of a file. The input comes in pieces and ends with a mark; see runner.sh.

# A shell prints a value with other quotes, backslashes and spaces than it has, so any run of those matches any other.
function loosely(line,  core, i, char, pattern, inRun) {
  # A run at either end could take the start of the next copy. It stays only where little else tells the secret.
  core = line
  gsub(/^['"\\]+|['"\\]+$/, "", core)
  if (length(core) > 3) line = core
  for (i = 1; i <= length(line); i++) {
    char = substr(line, i, 1)
    if (!index(" \t'\"\\", char)) {
      pattern = pattern (index("[(){.*+?^$|", char) ? "\\" : "") char
      inRun = 0
    } else if (!inRun++) pattern = pattern "([ \t'\"\\\\]|\\\\t|[$]')+"
  }
  return pattern
}

# The start of its longest run of letters and digits, which no quoting changes.
function wordOf(line,  parts, count, i, longest) {
  count = split(line, parts, /[^0-9A-Za-z]+/)
  for (i = 1; i <= count; i++) if (length(parts[i]) > length(longest)) longest = parts[i]
  return substr(longest, 1, 12)
}

# As bash traces the bytes outside ASCII where it has no locale.
function inOctal(line,  code, at) {
  for (code = 128; code < 256; code++)
    while (at = index(line, sprintf("%c", code))) line = substr(line, 1, at - 1) sprintf("\\%o", code) substr(line, at + 1)
  return line
}

# The longest goes first, as it may hold another.
function add(line,  j) {
  if (line in word) return
  word[line] = wordOf(line)
  if (line ~ /[ \t'"\\]/ && line ~ /[^ \t'"\\]/) loose[line] = loosely(line)
  for (j = ++total; j > 1 && length(secret[j - 1]) < length(line); j--) secret[j] = secret[j - 1]
  secret[j] = line
}

# Lines of punctuation, such as the braces of JSON, tell nothing.
function addLines(value,  lines, count, i, line) {
  count = split(value, lines, "\n")
  for (i = 1; i <= count; i++) {
    line = lines[i]
    gsub(/^[ \t\r]+|[ \t\r]+$/, "", line)
    if (line == "" || (count > 2 && line ~ /^[][{}(),]+$/)) continue
    add(line)
    if (line ~ /[^\t -~]/) add(inOctal(line))
  }
}

function masked(text,  i, line, done, at) {
  for (i = 1; i <= total; i++) {
    line = secret[i]
    if (word[line] != "" && !index(text, word[line])) continue
    for (done = ""; at = index(text, line); text = substr(text, at + length(line))) done = done substr(text, 1, at - 1) "***"
    if (done != "") text = done text
    if (line in loose) gsub(loose[line], "***", text)
  }
  return text
}

function cutsSecret(text, at,  before, after) {
  before = substr(text, at - reach + 1, reach)
  after = substr(text, at + 1, reach)
  return masked(before) masked(after) != masked(before after)
}

BEGIN {
  sources = split(ENVIRON["paddock_masks"], source, "\n")
  for (s = 1; s < sources; s++) {
    value = ENVIRON[source[s]]
    if (source[s] ~ /^\//) while ((getline row < source[s]) > 0) value = value row "\n"
    addLines(value)
  }
  # How long a secret can be once a shell has quoted it.
  reach = 6 * length(secret[1]) + 20
  # Prints a rule that lets a line pass which has no word of any secret. BusyBox compiles a regular expression only
  # once if it stands in the program, and one is far quicker than a search for each secret.
  if (shortcut) {
    for (i = 1; i <= total; i++) words = words "|" word[secret[i]]
    if (words !~ /\|(\||$)/) print "held == \"\" && !/\\036" words "/ { print; fflush(); next }"
    exit
  }
}

{
  text = held $0
  held = ""
  if (substr($0, length($0) - 13) == "\036end of piece\036") {
    held = substr(text, 1, length(text) - 14)
    if (length(held) < 16384 + 3 * reach) next
    for (cut = length(held) - reach; cut > length(held) - 2 * reach && cutsSecret(held, cut); ) cut--
    printf "%s", masked(substr(held, 1, cut))
    held = substr(held, cut + 1)
  } else if (end = index(text, "\036end of step\036")) {
    printf "%s", masked(substr(text, 1, end - 1))
    exit
  } else print masked(text)
  fflush()
}
