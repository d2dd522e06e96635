# Fits C5.0's rules and predicts. Arguments: train.csv test.csv predictions.txt kinds,
# where kinds has a letter for each column, n for a number and f for a factor. The target is last.
suppressMessages(library(C50))
arguments <- commandArgs(trailingOnly = TRUE)
kinds <- ifelse(strsplit(arguments[4], "")[[1]] == "n", "numeric", "character")
read <- function(path) read.csv(path, colClasses = kinds, na.strings = "")
train <- read(arguments[1])
test <- read(arguments[2])
for (column in which(kinds == "character")) {
  levels <- sort(unique(c(train[[column]], test[[column]])))
  train[[column]] <- factor(train[[column]], levels)
  test[[column]] <- factor(test[[column]], levels)
}
target <- ncol(train)
# A category with one level stops the fit.
varied <- which(sapply(train[-target], function(values) length(unique(na.omit(values))) > 1))
fit <- system.time(model <- C5.0(train[varied], train[[target]], rules = TRUE))[["elapsed"]]
scoring <- system.time(predicted <- predict(model, test[varied]))[["elapsed"]]
writeLines(as.character(predicted), arguments[3])
sizes <- as.integer(regmatches(model$rules, gregexpr('(?<=conds=")[0-9]+', model$rules, perl = TRUE))[[1]])
cat(fit, scoring, length(sizes), sum(sizes), "\n")
