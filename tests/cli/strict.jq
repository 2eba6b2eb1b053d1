# What `holds` puts before its filter, so that a missing key or an empty list is an error and not a
# truth. jq compiles each operator to a call of the function that is redefined here.

def plain_equal(a; b): a == b;
def plain_all(items; condition): all(items; condition);

def present(f): f | if plain_equal(.; null) then error("a value is null or missing") else . end;

# Only the word null gives null whatever its input.
def is_null_literal(f): plain_equal([try ("" | f)]; [null]);

# Where f is a path that ends in a key, that key must exist.
def existing(f):
    ([try path(f)] | .[0] // []) as $path
    | if plain_equal($path[-1] | type; "string") and (getpath($path[:-1]) | has($path[-1]) | not)
      then error("there is no key \($path)")
      else f
      end;

def all(items; condition):
    [items]
    | if plain_equal(.; []) then error("all() over nothing") else plain_all(.[]; condition) end;
def all(condition): all(.[]; condition);
def all: all(.[]; .);

def plain_less(a; b): a < b;
def plain_plus(a; b): a + b;
def _less(a; b): plain_less(present(a); present(b));
def _greater(a; b): b < a;
def _lesseq(a; b): b < a | not;
def _greatereq(a; b): a < b | not;
def _plus(a; b): plain_plus(present(a); present(b));

def _equal(a; b):
    if is_null_literal(b) then plain_equal(existing(a); null)
    else plain_equal(a; present(b))
    end;

def _notequal(a; b):
    if is_null_literal(b) then plain_equal(a; null)
    else plain_equal(present(a); present(b))
    end
    | not;
