"""The files of SPSS, Stata, SAS and R."""
