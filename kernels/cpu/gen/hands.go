package main

func emitHands(*constants) {}
