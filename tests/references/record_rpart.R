# Fits each case in the folders that are named, and prints one line of JSON for each. record.py runs it.
library(rpart)

json_list <- function(items) paste0("[", paste(items, collapse = ", "), "]")
json_rows <- function(rows) apply(as.matrix(rows), 1, function(row) json_list(sprintf("%.15g", row)))

read_rows <- function(folder, file) read.csv(file.path(folder, file), na.strings = "", colClasses = "character")

typed <- function(rows, training) {
  for (name in names(rows)) {
    is_number <- startsWith(name, "x") || name == "value"
    rows[[name]] <- if (is_number) as.numeric(rows[[name]]) else
      factor(rows[[name]], sort(unique(training[[name]])), ordered = startsWith(name, "o"))
  }
  rows
}

root_surrogates <- function(fit) {
  if (nrow(fit$frame) == 1) return(character())
  found <- fit$splits[1 + fit$frame$ncompete[1] + seq_len(fit$frame$nsurrogate[1]), , drop = FALSE]
  sprintf('["%s", %.15g, %.15g]', rownames(found), found[, "improve"], found[, "adj"])
}

for (folder in commandArgs(trailingOnly = TRUE)) {
  text <- read_rows(folder, "training.csv")
  training <- typed(text, text)
  probes <- typed(read_rows(folder, "probes.csv"), text)
  source(file.path(folder, "command.R"))  # It sets `fit`, and `standard_errors` if the tree is to be pruned.

  table <- fit$cptable
  if (!is.null(standard_errors)) {
    best <- which.min(table[, "xerror"])
    limit <- table[best, "xerror"] + standard_errors * table[best, "xstd"]
    fit <- prune(fit, cp = table[which(table[, "xerror"] <= limit)[1], "CP"])
  }

  answers <- json_rows(predict(fit, probes))
  # Where a node's children have equally many rows, rpart gives a row that lacks the value no branch.
  numbered <- fit
  numbered$frame$yval <- seq_len(nrow(fit$frame))
  answers[fit$frame$var[predict(numbered, probes, type = "vector")] != "<leaf>"] <- "null"
  labels <- if (fit$method == "class") paste(predict(fit, probes, type = "class"), collapse = " ") else ""

  cat(sprintf(
    '{"leaves": %d, "cp_table": %s, "surrogates": %s, "labels": "%s", "answers": %s}\n',
    sum(fit$frame$var == "<leaf>"), json_list(json_rows(table)), json_list(root_surrogates(fit)), labels,
    json_list(answers)
  ))
}
