from ..table import Random, fixed, op, without_folding

r = Random()
X, BAND = r.normal(2, 3, 4), fixed([-1, 2])

CASES = without_folding(
    op("Diag", r.normal(2, 2)),
    op("DiagPart", r.normal(3, 3)).fails_on(r.normal(3, 2)),
    op("MatrixDiag", r.normal(2, 3)),
    op("MatrixDiagV2", r.normal(3), -1, -1, 3, 9.0).also(r.normal(3), 2, -1, -1, 0.0),
    op("MatrixDiagV3", r.normal(4, 3), BAND, 3, 4, 9.0)
    .hiding([1], [], [], [])
    .fails_on(r.normal(4, 3), 2, 4, 9.0),
    op("MatrixDiagPart", X),
    op("MatrixDiagPartV2", X, BAND, 9.0),
    op("MatrixDiagPartV3", X, fixed([-2, 3]), 9.0, align="LEFT_RIGHT").fails_on(X[:, :2], 9.0),
    op("MatrixSetDiag", X, r.normal(2, 3)).fails_on(X, r.normal(2, 4)),
    op("MatrixSetDiagV2", X, r.normal(2, 2), 2),
    op("MatrixSetDiagV3", X, r.normal(2, 4, 3), BAND, align="RIGHT_RIGHT").only("known"),
    op("MatrixSetDiagV3", X, r.normal(2, 2), fixed(-1)).only("unknown"),
    op("MatrixBandPart", X, 1, -1).also(X, -1, 0).fails_on(X, 4, 0),
)
