"""The words that options may take, as types. `typing.get_args` lists them, without NumPy."""

from typing import Literal

Family = Literal["gaussian", "binomial", "poisson", "negative_binomial", "ordinal", "multinomial"]
WeightType = Literal["precision", "frequency", "sampling"]
StandardError = Literal["classical", "HC0", "HC1", "HC2", "HC3"]
CodingName = Literal["treatment", "sum", "helmert", "successive", "polynomial"]
DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
ScoreMethod = Literal["mean", "sum"]

Method = Literal["variables", "columns", "two_sd", "x", "y", "median_mad", "latent", "level"]
BetaInterval = Literal["robust", "normal", "classical"]
CoefficientInterval = Literal["profile", "wald"]
PredictionInterval = Literal["confidence", "prediction"]
PredictionScale = Literal["original", "standardized", "link"]
AnovaType = Literal[1, 2, 3, "1", "2", "3", "I", "II", "III"]
Adjustment = Literal["tukey", "holm", "bonferroni", "sidak", "scheffe", "fdr", "none"]
BootstrapMethod = Literal["case", "cluster", "wild"]
BootstrapInterval = Literal["percentile", "bca"]
BootstrapTarget = Literal["coefficients", "betas", "r_squared"]

FigureKind = Literal[
    "data",
    "plane",
    "added_variable",
    "standardized",
    "forest",
    "means",
    "slopes",
    "johnson_neyman",
    "probability",
    "importance",
    "groups",
    "caterpillar",
    "checks",
]
MediationFigure = Literal["paths", "standardized", "conditional"]
TableFigure = Literal["b", "beta", "ratio", "se", "ci", "statistic", "p"]
TableLayout = Literal["stacked", "wide"]
RecordFormat = Literal["csv", "json"]
DataSuffix = Literal[".csv", ".parquet", ".xlsx", ".sav", ".dta"]
DocumentSuffix = Literal[".html", ".docx", ".tex", ".md", ".xlsx", ".txt"]
FigureSuffix = Literal[".png", ".svg", ".pdf"]
