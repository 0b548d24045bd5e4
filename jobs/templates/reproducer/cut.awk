# Reads a pattern and prints a smaller one. Exits with 1 if no message is left. `edit` is one of:
#
#   only level|exchange|rank|receiver N    keeps what involves it
#   only pair SENDER RECEIVER
#   drop level|exchange|rank|message FIRST LAST    numbers those in use from 1
#   bytes N                         shortens every message to at most N bytes
#   offsets                         lays the messages end to end
#   pack | merge | trim             leaves idle ranks out: node by node, on one node, or only the last ones
#   none
#   measure                         prints the pattern's sizes instead
#
# The result has rounds enough for `exposure` exchanges.

BEGIN {
    split(edit, word)
    action = word[1]
    unit = word[2]
    ranks = 0
}

{ sub(/\r$/, "") }
$1 == "rank" { node[ranks++] = $3 }
$1 == "rounds" { rounds = $2 }
$1 == "message" {
    pattern[++messages] = $2; from[messages] = $3; to[messages] = $4
    bytes[messages] = $5; send_at[messages] = $6; receive_at[messages] = $7
}
$1 == "exchange" { exchange[++exchanges] = $0; uses[exchanges] = $2; level[exchanges] = $3 }

# An exchange needs a message, and a message an exchange. Numbers the levels and ranks that are left.
function prune(    i, has_message, has_exchange) {
    split("", level_number); split("", rank_number)
    kept_exchanges = kept_messages = levels = active = largest = 0
    for (i = 1; i <= messages; i++) if (!lost_message[i]) has_message[pattern[i]] = 1
    for (i = 1; i <= exchanges; i++) {
        if (!(uses[i] in has_message)) lost_exchange[i] = 1
        if (lost_exchange[i]) continue
        has_exchange[uses[i]] = 1
        kept_exchanges++
        if (!(level[i] in level_number)) level_number[level[i]] = ++levels
    }
    for (i = 1; i <= messages; i++) {
        if (!(pattern[i] in has_exchange)) lost_message[i] = 1
        if (lost_message[i]) continue
        rank_number[from[i]] = rank_number[to[i]] = 1
        kept_messages++
        if (bytes[i] > largest) largest = bytes[i]
    }
    for (i = 0; i < ranks; i++) if (i in rank_number) rank_number[i] = ++active
}

function in_range(number) { return number >= word[3] && number <= word[4] }

function loses_exchange(i) {
    if (unit == "level") return action == "only" ? level[i] != word[3] : in_range(level_number[level[i]])
    return unit == "exchange" && (action == "only" ? i != word[3] : in_range(i))
}

function loses_message(i) {
    if (unit == "receiver") return to[i] != word[3]
    if (unit == "pair") return from[i] != word[3] || to[i] != word[4]
    if (unit == "rank" && action == "only") return from[i] != word[3] && to[i] != word[3]
    if (unit == "rank") return in_range(rank_number[from[i]]) || in_range(rank_number[to[i]])
    return unit == "message" && in_range(i)
}

# Sets `nodes` and `per_node`, and each rank's place, counting all ranks or only the active ones.
function survey(only_active,    r, number, count) {
    nodes = per_node = 0
    for (r = 0; r < ranks; r++) {
        if (only_active && !(r in rank_number)) continue
        if (!(node[r] in number)) number[node[r]] = nodes++
        node_of[r] = number[node[r]]
        seat[r] = count[node[r]]++
        if (seat[r] >= per_node) per_node = seat[r] + 1
    }
}

# Launchers give each node the same number of consecutive ranks, so idle ranks fill the gaps.
function pack(    r) {
    survey(1)
    for (r in rank_number) renamed[r] = node_of[r] * per_node + seat[r]
    ranks = nodes * per_node
    for (r = 0; r < ranks; r++) node[r] = int(r / per_node)
}

function merge(    r) {
    survey(0)
    if (active > (room > per_node ? room : per_node)) exit 1
    for (r = 0; r < ranks; r++) node[r] = 0
    pack()
}

# On several nodes only whole nodes go, or the launcher would move the other ranks.
function trim(    last) {
    for (last = ranks - 1; !(last in rank_number);) last--
    while (node[last] != node[0] && last + 1 < ranks && node[last + 1] == node[last]) last++
    ranks = last + 1
}

function print_message(i,    sent, received) {
    if (action == "bytes" && bytes[i] > word[2]) bytes[i] = word[2]
    if (action == "offsets") {
        sent = pattern[i] " from " from[i]; received = pattern[i] " to " to[i]
        send_at[i] = sprintf("%.0f", end[sent]); receive_at[i] = sprintf("%.0f", end[received])
        end[sent] += bytes[i]; end[received] += bytes[i]
    }
    print "message", pattern[i], renamed[from[i]], renamed[to[i]], bytes[i], send_at[i], receive_at[i]
}

function print_pattern(    i) {
    print "rounds", int((exposure + kept_exchanges - 1) / kept_exchanges)
    print "# rank NUMBER NODE"
    for (i = 0; i < ranks; i++) print "rank", i, node[i]
    print "# message PATTERN SENDER RECEIVER BYTES SEND_OFFSET RECEIVE_OFFSET"
    for (i = 1; i <= messages; i++) if (!lost_message[i]) print_message(i)
    print "# exchange PATTERN LEVEL PHASE OPERATION"
    for (i = 1; i <= exchanges; i++) if (!lost_exchange[i]) print exchange[i]
}

END {
    prune()
    if (action == "only" || action == "drop") {
        for (i = 1; i <= exchanges; i++) if (loses_exchange(i)) lost_exchange[i] = 1
        for (i = 1; i <= messages; i++) if (loses_message(i)) lost_message[i] = 1
        prune()
    }
    if (!kept_messages) exit 1
    for (i = 0; i < ranks; i++) renamed[i] = i
    if (action == "pack") pack()
    if (action == "merge") merge()
    if (action == "trim") trim()
    survey(0)
    if (action == "measure") print ranks, nodes, per_node, levels, kept_exchanges, active, kept_messages, largest, rounds
    else print_pattern()
}
