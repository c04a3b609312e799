# Makes the small invented files in this folder, in formats that the tests cannot write themselves.
# Run it here with Rscript. It needs the package haven, and LibreOffice.
study <- data.frame(
  score = c(1.5, NA, 3.25, 4),
  count = c(1L, 2L, NA, 4L),
  dose = factor(c("low", "high", NA, "low"), c("low", "high")),
  town = c("Zürich", NA, "Bern", "Bern"),
  passed = c(TRUE, NA, FALSE, TRUE),
  day = as.Date("1970-01-11") + 0:3
)
attr(study$score, "label") <- "Test score"
haven::write_sas(study[c("score", "count")], "study.sas7bdat")
write.csv(study[c("score", "count")], "study.csv", na = "", row.names = FALSE)
for (format in c("ods", "xls")) system2("soffice", c("--headless --convert-to", format, "study.csv"))
unlink("study.csv")

study$sex <- haven::labelled_spss(c(2, 1, 9, 2), c(male = 1, female = 2), na_values = 9)
study$hand <- haven::labelled_spss(c("r", "x", "l", "l"), c(left = "l", right = "r"), na_values = "x")
study$noon <- as.POSIXct("1970-01-11 12:00", tz = "America/New_York") + 86400 * c(0, 1, NA, 3)
study$nested <- list(1, 2, 3, 1:2)
saveRDS(study, "study.rds")
helper <- function(x) x + 1
save(helper, study, file = "study.RData")
other <- data.frame(x = 1:2)
save(other, study, file = "two.RData")
saveRDS(1:3, "vector.rds")

# A column whose value labels would be in a catalogue.
coded <- data.frame(score = c(1.5, 2, 4), arm = c(1, 2, 3))
attr(coded$arm, "format.sas") <- "ARMF"
haven::write_sas(coded, "coded.sas7bdat")

words <- c("high", "low", "mid")[c(1, 2, 1, 3, 2, 3, 1, 3, 2)]
saveRDS(data.frame(x = 1:9, plain = factor(words), ranked = ordered(words)), "factors.rds")
