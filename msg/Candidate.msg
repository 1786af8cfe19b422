string label
float32 score  # the classifier's output; it ranks the candidates, and is not a probability
