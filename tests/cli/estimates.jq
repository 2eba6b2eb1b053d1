# Sums up the errors in the lines that tests/unit/model prints for one kind of estimate.

# The larger of the two figures over the smaller.
def factor: ([.real, .modelled] | max) / ([.real, .modelled] | min);

def quantile(fraction): .[(length - 1) * fraction | floor];

# A factor needs two figures that are not zero, so the cases with one are counted apart.
def errors(figure):
    map(select(.figure == figure and .real + .modelled > 0))
    | (map(select(.real > 0 and .modelled > 0)) | sort_by(factor)) as $sorted
    | {
        cases: length,
        median: ($sorted | quantile(0.5) | factor),
        p90: ($sorted | quantile(0.9) | factor),
        worst: ($sorted | last | factor),
        zeros: (length - ($sorted | length)),
        worst_case: ($sorted | last)
    };
