// Original file: error.proto


export interface Nothing {
}

export interface Nothing__Output {
}
